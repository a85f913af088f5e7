//! Checks the text of `numbered`'s records, and keeps a bit for each.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender};
use gprint::{Loss, Notice, Record, Sink};
use suite_kernels::numbered::{len, value};

const KEPT_STRAYS: usize = 8;

/// Give it to a logger as a writer, and as a sink if it is to hear of losses. Clones share one store.
#[derive(Clone)]
pub struct Ledger(Arc<Store>);

struct Store {
    /// Relaxed: they are read after a sync, or after the checking threads are joined.
    arrived: Vec<AtomicU64>,
    /// The first few lines that are no numbered record, or are one for the second time.
    strays: Mutex<Vec<String>>,
    losses: Mutex<Vec<Loss>>,
}

/// The record's number, if the line is all that it should be.
fn intact(line: &[u8]) -> Option<u32> {
    let (mut n, mut values, mut number) = (None, 0, None::<u32>);
    for &byte in line {
        if byte.is_ascii_digit() {
            number = Some(
                number
                    .unwrap_or(0)
                    .checked_mul(10)?
                    .checked_add((byte - b'0').into())?,
            );
            continue;
        }
        match (byte, number.take(), n) {
            (b' ' | b',' | b'[' | b']' | b'\n', None, _) => {}
            (b' ' | b'\n', first @ Some(_), None) => n = first,
            (b' ' | b',' | b']' | b'\n', Some(found), Some(n)) if found == value(n, values) => {
                values += 1
            }
            _ => return None,
        }
    }
    n.filter(|&n| values == len(n) && line.ends_with(b"\n"))
}

impl Ledger {
    /// For the records before `end`. Its memory is resident from the start.
    pub fn new(end: u32) -> Self {
        let arrived: Vec<_> = (0..end.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        arrived
            .iter()
            .for_each(|word| word.store(0, Ordering::Relaxed));
        Self(Arc::new(Store {
            arrived,
            strays: Mutex::default(),
            losses: Mutex::default(),
        }))
    }

    fn check(&self, text: &[u8]) {
        let is_new = |n: u32| {
            let (word, bit) = (self.0.arrived.get(n as usize / 64), 1 << (n % 64));
            word.is_some_and(|word| word.fetch_or(bit, Ordering::Relaxed) & bit == 0)
        };
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let note = match intact(line) {
                Some(n) if is_new(n) => continue,
                Some(_) => "again, or never written: ",
                None => "",
            };
            let mut strays = self.0.strays.lock().unwrap();
            if strays.len() < KEPT_STRAYS {
                strays.push(format!(
                    "{note}{:.200}",
                    String::from_utf8_lossy(line).trim_end()
                ));
            }
        }
    }

    /// A writer that checks on other threads. They end when it is dropped.
    pub fn on_threads(&self, threads: usize) -> (impl Write + Send + use<>, Vec<JoinHandle<()>>) {
        /// Buffers come back to be used again, or page faults would set the pace.
        struct Handout(Sender<Vec<u8>>, Receiver<Vec<u8>>);
        impl Write for Handout {
            fn write(&mut self, text: &[u8]) -> io::Result<usize> {
                let mut buffer = self.1.try_recv().unwrap_or_default();
                text.clone_into(&mut buffer);
                self.0.send(buffer).map_err(io::Error::other)?;
                Ok(text.len())
            }

            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let (sender, texts) = crossbeam_channel::bounded::<Vec<u8>>(threads);
        let (give_back, spare) = crossbeam_channel::unbounded();
        let spawn = |_| {
            let (ledger, texts, give_back) = (self.clone(), texts.clone(), give_back.clone());
            thread::spawn(move || {
                for text in texts {
                    ledger.check(&text);
                    // The writer may have gone.
                    let _ = give_back.send(text);
                }
            })
        };
        (Handout(sender, spare), (0..threads).map(spawn).collect())
    }

    pub fn has(&self, n: u32) -> bool {
        self.0.arrived[n as usize / 64].load(Ordering::Relaxed) >> (n % 64) & 1 == 1
    }

    pub fn delivered(&self) -> u64 {
        let count = |word: &AtomicU64| u64::from(word.load(Ordering::Relaxed).count_ones());
        self.0.arrived.iter().map(count).sum()
    }

    pub fn strays(&self) -> Vec<String> {
        self.0.strays.lock().unwrap().clone()
    }

    pub fn losses(&self) -> Vec<Loss> {
        self.0.losses.lock().unwrap().clone()
    }

    fn assert_none_torn(&self) {
        assert!(
            self.strays().is_empty(),
            "torn or repeated: {:#?}",
            self.strays()
        );
    }

    /// Every one of these has come, once and intact.
    #[track_caller]
    pub fn assert_has_all(&self, records: Range<u32>) {
        self.assert_none_torn();
        let mut missing = records.clone().filter(|&n| !self.has(n));
        let first: Vec<_> = missing.by_ref().take(40).collect();
        let (count, losses) = (first.len() + missing.count(), super::list(&self.losses()));
        assert!(
            count == 0,
            "{count} of {records:?} are missing, first {first:?}\n{losses}"
        );
    }

    /// Each of this many has come or has been reported lost, by exact counts. Gives the number lost.
    #[track_caller]
    pub fn assert_accounts_for(&self, written: u32) -> u64 {
        self.assert_adds_up_to(written);
        super::lost(&self.losses())
    }

    /// The same, but a count may say "at least".
    #[track_caller]
    pub fn assert_adds_up_to(&self, written: u32) {
        self.assert_none_torn();
        let (delivered, losses) = (self.delivered(), self.losses());
        let lost: u64 = losses.iter().map(Loss::count).sum();
        assert_eq!(
            delivered + lost,
            written.into(),
            "{delivered} were delivered, and:\n{}",
            super::list(&losses)
        );
    }

    /// Of a launch with this many threads, no record has come unless its thread's earlier ones have.
    #[track_caller]
    pub fn assert_no_thread_skips(&self, records: Range<u32>, threads: u32) {
        let later = records.start + threads..records.end;
        let skipped = later.filter(|&n| self.has(n) && !self.has(n - threads));
        let skipped: Vec<_> = skipped.map(|n| n - threads).take(40).collect();
        assert!(
            skipped.is_empty(),
            "of {threads} threads, some logged again after these missing records: {skipped:?}"
        );
    }
}

impl Write for Ledger {
    /// A logger writes whole lines.
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.check(text);
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Ledger {
    fn record(&mut self, _: &Record) -> io::Result<()> {
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        if let Notice::Loss(loss) = notice {
            self.0.losses.lock().unwrap().push(loss.clone());
        }
        Ok(())
    }
}

impl super::Rig {
    /// A rig that logs to a ledger for the records before `end`.
    pub fn with_ledger(builder: gprint::Builder, end: u32) -> (Self, Ledger) {
        let ledger = Ledger::new(end);
        (
            Self::new(builder.writer(ledger.clone()).sink(ledger.clone())),
            ledger,
        )
    }
}

#[test]
fn the_ledger_notices_torn_and_repeated_records() {
    let n = (0..).find(|&n| len(n) == 2).unwrap();
    let (a, b, ledger) = (value(n, 0), value(n, 1), Ledger::new(n + 1));
    let torn = [
        format!("{n} {a}\n"),
        format!("{n} {b} {a}\n"),
        format!("{n} {a} {b} 0\n"),
        format!("{n} {a} {b}"),
    ];
    torn.iter().for_each(|line| ledger.check(line.as_bytes()));
    assert_eq!((ledger.delivered(), ledger.strays().len()), (0, 4));
    ledger.check(format!("{n} {a} {b}\n").repeat(2).as_bytes());
    assert_eq!(
        (ledger.has(n), ledger.delivered(), ledger.strays().len()),
        (true, 1, 5)
    );
}
