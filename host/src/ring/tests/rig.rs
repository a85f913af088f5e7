//! A small ring, writers of one lane each, and a sink that knows what they write.

use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use gprint_decode::{Decoder, Loss, Notice, Order, Record, Sink, Source};
use gprint_device::__private::emulation::{Machine, Position, install};
use gprint_device::gprint;
use gprint_wire::descriptor;
use gprint_wire::ring::{control, handle};
use rustc_hash::FxHashSet;

use crate::emulator::memory::HostDevice;
use crate::model::{Memory, Overflow};
use crate::pipeline::{AnySink, Limits, Outlet};
use crate::ring::{Config, Filters, Handle, Ring};
use crate::util::lock;

pub(super) const WRITERS: usize = 4;
/// Below the smallest ring, which is sized for whole warps, so that it wraps and fills often.
pub(super) const RING_WORDS: usize = 1024;
/// The batch of a short record.
pub(super) const SHORT_WORDS: usize = 16;
/// Three fragments.
const LONG_VALUES: usize = 140;

pub(super) struct Random(pub(super) u64);

impl Random {
    pub(super) fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed ^ mixed >> 29
    }

    pub(super) fn below(&mut self, bound: u64) -> u64 {
        self.word() % bound
    }
}

fn values(writer: usize, number: u64, len: usize) -> Vec<u64> {
    let mut random = Random(number << 8 | writer as u64);
    (0..len).map(|_| random.word()).collect()
}

#[derive(Default)]
pub(super) struct Ledger {
    /// For each writer, the numbers of its records as they came.
    pub(super) numbers: [Vec<u64>; WRITERS],
    pub(super) losses: Vec<Loss>,
}

impl Ledger {
    pub(super) fn delivered(&self) -> u64 {
        self.numbers.iter().map(|seen| seen.len() as u64).sum()
    }

    pub(super) fn accounted(&self) -> u64 {
        self.delivered() + self.losses.iter().map(Loss::count).sum::<u64>()
    }
}

/// The sink that fills a ledger. A panic here fails the next sync.
struct Bookkeeper(Arc<Mutex<Ledger>>);

impl Sink for Bookkeeper {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        let (writer, text) = (record.block()[0] as usize, record.to_string());
        let (number, rest) = text.split_once(' ').unwrap();
        let number = number.parse().unwrap();
        let written = if rest.starts_with('[') {
            format!("{:?}", values(writer, number, LONG_VALUES))
        } else {
            values(writer, number, 1)[0].to_string()
        };
        assert!(rest == written, "record {number} is not as it was written");
        let seen = &mut lock(&self.0).numbers[writer];
        assert!(seen.last() < Some(&number), "{number} came again or late");
        seen.push(number);
        Ok(())
    }

    fn notice(&mut self, notice: &Notice) -> io::Result<()> {
        if let Notice::Loss(loss) = notice {
            lock(&self.0).losses.push(loss.clone());
        }
        Ok(())
    }
}

pub(super) struct Rig {
    pub(super) ring: Arc<Ring>,
    handle: Handle,
    ledger: Arc<Mutex<Ledger>>,
    /// Calls that have returned. Release and acquire stand for the end of a launch.
    written: AtomicU64,
    /// When the clock began to run. With `None` it stands still.
    pub(super) started: Option<Instant>,
}

impl Rig {
    pub(super) fn new(memory: Memory, overflow: Overflow) -> Self {
        Self::sized(RING_WORDS, memory, overflow)
    }

    pub(super) fn sized(words: usize, memory: Memory, overflow: Overflow) -> Self {
        let ledger = Arc::<Mutex<Ledger>>::default();
        let sinks = vec![AnySink::Other(Box::new(Bookkeeper(Arc::clone(&ledger))))];
        let outlet = Outlet::start(
            sinks,
            None,
            Decoder::new(Order::Arrival),
            1,
            Limits {
                patience: Duration::from_secs(60),
                waits_for_reader: false,
                spool_bytes: 0,
            },
            Default::default(),
        );
        let source = Source {
            id: 1,
            device: None,
        };
        let config = Config {
            words,
            memory,
            overflow,
            has_watchdog: false,
        };
        let ring = Ring::new(source, config, Arc::new(HostDevice), outlet.unwrap().into()).unwrap();
        Self {
            handle: ring.apply(&Filters::default()).unwrap(),
            ring: Arc::new(ring),
            ledger,
            written: AtomicU64::new(0),
            started: Some(Instant::now()),
        }
    }

    pub(super) fn write(
        &self,
        writer: usize,
        numbers: Range<u64>,
        mut is_long: impl FnMut(u64) -> bool,
    ) {
        let lane = Lane {
            ring: Arc::clone(&self.ring),
            handle: self.handle,
            block: writer as u32,
            started: self.started,
            announced: RefCell::default(),
        };
        install(&lane, || {
            for number in numbers {
                if is_long(number) {
                    let values = values(writer, number, LONG_VALUES);
                    gprint!("{number} {:?}", values.as_slice());
                } else {
                    gprint!("{number} {}", values(writer, number, 1)[0]);
                }
                self.written.fetch_add(1, Ordering::Release);
            }
        });
    }

    pub(super) fn written(&self) -> u64 {
        self.written.load(Ordering::Acquire)
    }

    pub(super) fn sync(&self) {
        self.ring.sync().unwrap().wait().unwrap();
    }

    pub(super) fn tail(&self) -> u64 {
        self.ring.feed.lock().tail()
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    pub(super) fn control_word(&self, index: usize) -> &AtomicU64 {
        let address = self.handle[handle::CONTROL] as usize + index * 8;
        // SAFETY: `self.ring` keeps the control block, which is only ever seen as atomics.
        unsafe { &*std::ptr::with_exposed_provenance(address) }
    }

    /// The ring as the writers see it.
    pub(super) fn words(&self) -> &[AtomicU64] {
        let setting = |index| self.control_word(index).load(Ordering::Relaxed);
        let start = std::ptr::with_exposed_provenance(setting(control::RING) as usize);
        // SAFETY: `self.ring` keeps these words, which are only ever seen as atomics.
        unsafe { std::slice::from_raw_parts(start, setting(control::SHAPE) as u32 as usize + 1) }
    }
}

/// A block of one thread.
struct Lane {
    ring: Arc<Ring>,
    handle: Handle,
    block: u32,
    started: Option<Instant>,
    announced: RefCell<FxHashSet<u64>>,
}

// SAFETY: `ring` keeps the handle's addresses valid.
unsafe impl Machine for Lane {
    fn handle(&self, index: usize) -> u64 {
        self.handle[index]
    }

    fn position(&self) -> Position {
        Position {
            thread: [0; 3],
            block: [self.block, 0, 0],
            block_dim: [1; 3],
            grid_dim: [WRITERS as u32, 1, 1],
            lane: 0,
            grid_id: 1,
        }
    }

    fn now(&self) -> u64 {
        self.started.map_or(7, |at| at.elapsed().as_nanos() as u64)
    }

    /// It is called between reserving and publishing, where a switch of threads tests the most.
    fn sum(&self, _group: u32, value: u64) -> u64 {
        if value % 61 == 1 {
            std::thread::yield_now();
        }
        value
    }

    fn pause(&self) {
        std::thread::yield_now();
    }

    fn trap(&self) -> ! {
        unreachable!("the writers assert nothing")
    }

    fn announce_place(&self, id: u64, place: &'static descriptor::Place) {
        if self.announced.borrow_mut().insert(id) {
            self.ring
                .add_places([place.into()], &Filters::default())
                .unwrap();
        }
    }
}
