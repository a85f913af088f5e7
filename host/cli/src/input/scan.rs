//! One pass over a dump: cuts it into stretches for the workers, and takes their results in order.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use gprint_decode::batch::{Batch, Batches};
use gprint_decode::dump::Piece;
use gprint_decode::{Counted, Notice};
use rayon_core::ScopeFifo;

use super::dump::{Dump, Pass, failures};
use super::progress::Progress;
use super::sieve::{Findings, Sieve};
use super::stretch::{Cursor, Replay, Seen, Span, Stretch};
use crate::error::Result;
use crate::filter::Filter;
use crate::{terminal, workers};

/// The most that the stretches in the queue may weigh together.
const QUEUE_BYTES: usize = 64 << 20;

/// How many records a dump has, and how many of them passed the filter.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub seen: u64,
    pub passed: u64,
    /// How many were left out because `--where` can't be decided for them.
    pub undecided: u64,
    /// Whether the run had filters of its own, which kept records out of the dump.
    pub run_was_filtered: bool,
}

/// What a pass gives its command, in the dump's order.
pub enum Taken<'a, T> {
    /// What a worker made of some records, and the records themselves.
    Part(T, Replay),
    /// A notice, and the position among the batches of its first failure. It is printed next.
    Notice(&'a Notice, u64),
}

type Worked<T> = (Result<T>, (Replay, Findings, Stretch));

enum Queued<T> {
    Working(Receiver<Worked<T>>),
    /// A stretch that this thread will go through itself.
    Waiting(Stretch),
    Notice(Notice, u64),
}

/// The stretch that is being cut.
#[derive(Default)]
struct Open {
    stretch: Stretch,
    /// The bytes of its records, and of what will be written for them.
    weight: usize,
    /// The bytes of the chunks and syncs that it keeps in memory.
    held: usize,
    /// Only one large record is to be decoded at a time, so no worker gets one.
    has_large_record: bool,
}

struct Scan<'a, 'scope, T, W, K> {
    dump: &'a Dump,
    filter: &'scope Filter,
    pass: Pass<'a>,
    scope: &'a ScopeFifo<'scope>,
    work: &'scope W,
    take: K,
    progress: Progress,
    open: Open,
    /// How many batches and failures there have been.
    batches: u64,
    /// Each entry with its weight.
    queue: VecDeque<(Queued<T>, usize)>,
    queue_bytes: usize,
    counts: Counts,
    /// The site of the first undecided record, and the reason.
    first_undecided: Option<String>,
}

impl Pass<'_> {
    fn weight(&self, batch: Batch<'_>) -> usize {
        let bytes = 8 * batch.record_words();
        // A number's digits take about three times its bytes.
        let row = |others| others + batch.site().format().len() + 3 * bytes;
        64 + batch.lanes().count_ones() as usize * (bytes + self.row_bytes.map_or(0, row))
    }
}

fn go_through<T>(
    stretch: Stretch,
    (filter, stretch_bytes): (&Filter, usize),
    work: impl Fn(&mut Cursor<'_>) -> Result<T>,
) -> Worked<T> {
    let mut cursor = Cursor::new(stretch, Sieve::new(filter), 3 * stretch_bytes);
    (work(&mut cursor), cursor.finish())
}

impl<'scope, T, W, K> Scan<'_, 'scope, T, W, K>
where
    T: Send + 'scope,
    W: Fn(&mut Cursor<'_>) -> Result<T> + Sync,
    K: FnMut(Taken<'_, T>) -> Result<()>,
{
    fn add(&mut self, piece: Piece) -> Result<()> {
        match piece {
            Piece::Batches(chunk) => self.add_batches(&Arc::new(chunk))?,
            Piece::Sync(running) => {
                self.open.held += running.bytes();
                self.open.stretch.spans.push_back(Span::Sync(running));
            }
            Piece::Notice(notice) => {
                self.cut()?;
                let position = self.batches;
                self.batches += failures(&notice).len() as u64;
                self.open.stretch.first_batch = self.batches;
                self.enqueue(Queued::Notice(notice, position), 0)?;
            }
        }
        if self.pass.follow || self.open.held >= 2 * self.pass.stretch_bytes {
            self.cut()?;
        }
        Ok(())
    }

    fn add_batches(&mut self, chunk: &Arc<Batches>) -> Result<()> {
        let mut start = 0;
        for index in 0..chunk.count() {
            let batch = chunk.get(index);
            self.batches += 1;
            self.open.weight += self.pass.weight(batch);
            self.open.has_large_record |= batch.is_large();
            let is_full = self.open.weight >= self.pass.stretch_bytes;
            if is_full || index + 1 == chunk.count() {
                let span = Span::Batches(Arc::clone(chunk), start..index + 1);
                self.open.stretch.spans.push_back(span);
                self.open.held += chunk.bytes();
                start = index + 1;
            }
            if is_full {
                self.cut()?;
            }
        }
        Ok(())
    }

    /// Ends the open stretch, and sets a worker to it.
    fn cut(&mut self) -> Result<()> {
        let open = std::mem::take(&mut self.open);
        self.open.stretch.first_batch = self.batches;
        let (setting, work) = ((self.filter, self.pass.stretch_bytes), self.work);
        let queued = match open.stretch {
            stretch if stretch.spans.is_empty() => return Ok(()),
            stretch if open.has_large_record || self.pass.follow => Queued::Waiting(stretch),
            stretch => {
                let job = move || go_through(stretch, setting, work);
                Queued::Working(workers::spawn(self.scope, job))
            }
        };
        self.enqueue(queued, open.weight.max(open.held))
    }

    fn enqueue(&mut self, queued: Queued<T>, weight: usize) -> Result<()> {
        self.queue.push_back((queued, weight));
        self.queue_bytes += weight;
        // The next read may wait for the program, and what has been read must show meanwhile.
        let kept = match self.pass.follow {
            true => 0,
            false => 2 * rayon_core::current_num_threads(),
        };
        self.take_all_but(kept)
    }

    fn take_all_but(&mut self, kept: usize) -> Result<()> {
        while (self.queue.len() > kept || self.queue_bytes > QUEUE_BYTES)
            && let Some((queued, weight)) = self.queue.pop_front()
        {
            self.queue_bytes -= weight;
            let mut rest = match queued {
                Queued::Working(result) => self.take_part(workers::join(&result))?,
                Queued::Waiting(stretch) => stretch,
                Queued::Notice(notice, position) => {
                    (self.take)(Taken::Notice(&notice, position))?;
                    self.tell(notice);
                    continue;
                }
            };
            while !rest.spans.is_empty() {
                let setting = (self.filter, self.pass.stretch_bytes);
                rest = self.take_part(go_through(rest, setting, self.work))?;
            }
        }
        Ok(())
    }

    /// Returns what the worker left of its stretch.
    fn take_part(&mut self, (part, (replay, findings, rest)): Worked<T>) -> Result<Stretch> {
        self.counts.seen += findings.seen;
        self.counts.passed += findings.passed;
        self.counts.undecided += findings.undecided;
        self.first_undecided = self.first_undecided.take().or(findings.first_undecided);
        self.filter.absorb(findings.observed);
        (self.take)(Taken::Part(part?, replay)).map(|()| rest)
    }

    fn tell(&self, message: impl Display) {
        if !self.pass.silent {
            let warn = || terminal::warn(format_args!("{}: {message}", self.dump.name));
            self.progress.bar.suspend(warn);
        }
    }

    /// Says what was left out. `filters` are those of the run.
    fn tell_of_filters(&self, filters: &str) {
        if let Some(first) = &self.first_undecided {
            self.tell(format_args!(
                "left out {} for which --where can't be decided; in the first, at {first}",
                Counted(self.counts.undecided, "record")
            ));
        }
        if !filters.is_empty() {
            self.tell(format_args!(
                "it holds only the records that passed {filters}"
            ));
        }
        match (self.counts.seen, self.counts.passed) {
            (0, _) => self.tell("it holds no records"),
            (seen, 0) => self.tell(format_args!(
                "the filters pass none of its {}{}",
                Counted(seen, "record"),
                self.filter.hint()
            )),
            _ => {}
        }
    }
}

impl Dump {
    /// Gives `visit` the syncs, and the records that pass the filter, on this thread.
    pub fn read(
        &self,
        filter: &Filter,
        pass: Pass<'_>,
        mut visit: impl FnMut(Seen<'_>) -> Result<()>,
    ) -> Result<Counts> {
        let work = |cursor: &mut Cursor<'_>| cursor.feed(&mut ());
        self.scan(filter, pass, work, |taken| match taken {
            Taken::Part((), replay) => replay.visit(&mut visit),
            Taken::Notice(..) => Ok(()),
        })
    }

    /// Has workers call `work` on each stretch, and gives `take` their results and the notices.
    pub fn scan<T: Send>(
        &self,
        filter: &Filter,
        mut pass: Pass<'_>,
        work: impl Fn(&mut Cursor<'_>) -> Result<T> + Sync,
        take: impl FnMut(Taken<'_, T>) -> Result<()>,
    ) -> Result<Counts> {
        if filter.record_by_record {
            // Other cuts than usual, and consumers that are soon full, must change no result either.
            pass.stretch_bytes = 1 << 10;
        }
        let mut reader = self.reader(filter, pass)?;
        rayon_core::in_place_scope_fifo(|scope| {
            let mut scan = Scan {
                dump: self,
                filter,
                pass,
                scope,
                work: &work,
                take,
                progress: Progress::new(pass.progress, self.len),
                open: Open::default(),
                batches: 0,
                queue: VecDeque::new(),
                queue_bytes: 0,
                counts: Counts::default(),
                first_undecided: None,
            };
            let ended = loop {
                match reader.next_piece() {
                    Some(Ok(piece)) => scan.add(piece)?,
                    Some(Err(cause)) => break Err(self.error(cause)),
                    None => break Ok(()),
                }
                scan.progress.advance_to(reader.offset());
            };
            scan.cut()?;
            scan.take_all_but(0)?;
            ended?;
            let filters = reader.filters();
            scan.tell_of_filters(filters);
            scan.counts.run_was_filtered = !filters.is_empty();
            Ok(scan.counts)
        })
    }
}
