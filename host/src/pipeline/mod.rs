//! The way from the rings to the sinks.
//!
//! Sinks run on the output thread alone. Every other thread waits for it only while it makes
//! progress, so a stuck sink can't hang the program.

mod output;
mod reply;
mod sinks;
mod workers;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{SendTimeoutError, Sender, bounded};
use rustc_hash::FxHashMap;

use reply::{POLL, Reply};
pub(crate) use sinks::AnySink;

use crate::decode::{Decoded, Decoder};
use crate::dump;
use crate::model::{Error, Event, Fault, FaultKind, Notice, Order, Site};
use crate::sink;
use crate::util::{Pool, lock};

const QUEUED_EVENTS: usize = 16;
/// The patience for a sink that was found stuck and has not moved since.
const KNOWN_STUCK: Duration = Duration::from_millis(100);

enum Message {
    Event(Event, Option<Reply>),
    /// Only starts the output thread spinning.
    Rouse,
    Close(Reply),
}

#[derive(Default)]
struct Registry {
    by_id: FxHashMap<u64, usize>,
    /// Only grows. The output thread takes the new ones before each event, so that adding a site
    /// never waits for a sink.
    in_order: Vec<Arc<Site>>,
}

/// The atomics are hints and counters that guard no memory, so every access is relaxed.
struct Shared {
    /// Changes whenever a sink takes something. The output thread writes it.
    progress: AtomicU64,
    asleep: AtomicBool,
    registry: Mutex<Registry>,
    /// Sink errors that no sync has returned yet.
    errors: Mutex<VecDeque<Error>>,
    words: Pool<Vec<u64>>,
}

impl Shared {
    fn note_progress(&self) {
        self.progress
            .store(self.progress.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
    }
}

pub(crate) struct Outlet {
    sender: Sender<Message>,
    shared: Arc<Shared>,
    pub(crate) patience: Duration,
    /// The progress at which the sinks were last found stuck.
    stuck_at: AtomicU64,
}

/// Tells a slow output thread from a stuck one.
pub(crate) struct Watch<'a> {
    outlet: &'a Outlet,
    progress: u64,
    since: Instant,
}

impl Watch<'_> {
    pub(crate) fn check(&mut self) -> Result<(), Error> {
        let progress = self.outlet.progress();
        if progress != self.progress {
            (self.progress, self.since) = (progress, Instant::now());
        }
        let known = self.outlet.stuck_at.load(Ordering::Relaxed) == progress;
        if self.since.elapsed()
            < if known {
                KNOWN_STUCK
            } else {
                self.outlet.patience
            }
        {
            return Ok(());
        }
        self.outlet.stuck_at.store(progress, Ordering::Relaxed);
        Err(self.outlet.stuck())
    }
}

impl Outlet {
    pub(crate) fn start(
        sinks: Vec<AnySink>,
        dump: Option<dump::Writer>,
        order: Order,
        threads: usize,
        patience: Duration,
    ) -> Result<Self, Error> {
        let (sender, receiver) = bounded(QUEUED_EVENTS);
        let shared = Arc::new(Shared {
            progress: AtomicU64::new(0),
            asleep: AtomicBool::new(false),
            registry: Mutex::default(),
            errors: Mutex::default(),
            words: Pool::new(QUEUED_EVENTS + 2 * threads + 2),
        });
        let output = output::Output::new(Arc::clone(&shared), sinks, dump, order, threads);
        crate::util::spawn("gprint output", move || output.run(&receiver))
            .map_err(Error::thread)?;
        Ok(Self {
            sender,
            shared,
            patience,
            stuck_at: AtomicU64::new(u64::MAX),
        })
    }

    pub(crate) fn progress(&self) -> u64 {
        self.shared.progress.load(Ordering::Relaxed)
    }

    pub(crate) fn watch(&self) -> Watch<'_> {
        Watch {
            outlet: self,
            progress: self.progress(),
            since: Instant::now(),
        }
    }

    fn stuck(&self) -> Error {
        Error::SinkStuck {
            waited: self.patience,
        }
    }

    /// A buffer for batches. The output thread returns it once they are written.
    pub(crate) fn empty_buffer(&self) -> Vec<u64> {
        let mut words = self.shared.words.take();
        words.clear();
        words
    }

    /// Takes back a buffer that was not sent.
    pub(crate) fn recycle(&self, words: Vec<u64>) {
        self.shared.words.give(words);
    }

    pub(crate) fn register(&self, site: Site) -> Result<Arc<Site>, Error> {
        let Registry { by_id, in_order } = &mut *lock(&self.shared.registry);
        let index = *by_id.entry(site.id).or_insert(in_order.len());
        match in_order.get(index) {
            Some(known) if **known != site => {
                return Err(Error::Collision {
                    first: known.to_string(),
                    second: site.to_string(),
                });
            }
            Some(_) => {}
            None => in_order.push(Arc::new(site)),
        }
        Ok(Arc::clone(&in_order[index]))
    }

    /// An event is coming: has the output thread wake up meanwhile.
    pub(crate) fn rouse(&self) {
        if self.shared.asleep.load(Ordering::Relaxed) {
            // If the queue is full, the thread has been woken already.
            let _ = self.sender.try_send(Message::Rouse);
        }
    }

    /// Whether the queue is less than half full.
    pub(crate) fn keeps_up(&self) -> bool {
        self.sender.len() < QUEUED_EVENTS / 2
    }

    /// Queues the event if there is room soon; else it is dropped, to be offered again.
    pub(crate) fn offer(&self, event: Event) -> bool {
        self.sender
            .send_timeout(Message::Event(event, None), POLL)
            .is_ok()
    }

    pub(crate) fn queue(&self, event: Event) -> Result<(), Error> {
        self.send(Message::Event(event, None))
    }

    /// Queues the event, and gives the means to wait until the sinks have had it and all before it.
    pub(crate) fn deliver(&self, event: Event) -> Result<Delivery<'_>, Error> {
        self.request(|reply| Message::Event(event, Some(reply)))
    }

    /// Delivers an [`Event::Fault`], and gives its report.
    pub(crate) fn deliver_fault(&self, event: Event) -> Error {
        let delivered = self.deliver(event.clone()).and_then(Delivery::answer);
        let fault = delivered
            .ok()
            .flatten()
            .or_else(|| self.decode_alone(event));
        if let Some(hang) = fault
            .as_ref()
            .filter(|fault| fault.kind() == FaultKind::Timeout)
        {
            // The caller's clean-up may block on the hung GPU before it prints the error.
            sink::warn(hang);
        }
        fault.map_or_else(|| self.stuck(), Error::Fault)
    }

    /// A stuck sink must not hide a fault. This report lacks only the last lines.
    fn decode_alone(&self, event: Event) -> Option<Fault> {
        let mut decoder = Decoder::new(Order::Arrival);
        lock(&self.shared.registry)
            .in_order
            .iter()
            .for_each(|site| decoder.push(Event::Site(Arc::clone(site))));
        decoder.push(event);
        std::iter::from_fn(|| decoder.pop()).find_map(|decoded| match decoded {
            Decoded::Notice(Notice::Fault(fault)) => Some(fault),
            _ => None,
        })
    }

    /// Returns once the sinks have had everything and are dropped.
    pub(crate) fn close(&self) -> Result<(), Error> {
        self.request(Message::Close)?.wait()
    }

    fn send(&self, mut message: Message) -> Result<(), Error> {
        let mut watch = None;
        loop {
            message = match self.sender.send_timeout(message, POLL) {
                Ok(()) => return Ok(()),
                Err(SendTimeoutError::Timeout(message)) => message,
                Err(SendTimeoutError::Disconnected(_)) => return Err(self.stuck()),
            };
            watch.get_or_insert_with(|| self.watch()).check()?;
        }
    }

    fn request(&self, message: impl FnOnce(Reply) -> Message) -> Result<Delivery<'_>, Error> {
        let reply = Reply::default();
        self.send(message(reply.clone()))?;
        Ok(Delivery(self, reply))
    }
}

/// A message on its way to the sinks.
#[must_use]
pub(crate) struct Delivery<'a>(&'a Outlet, Reply);

impl Delivery<'_> {
    /// Returns once the sinks have had it, with the oldest of their errors that no one has had.
    pub(crate) fn wait(self) -> Result<(), Error> {
        let errors = &self.0.shared.errors;
        self.answer()?;
        lock(errors).pop_front().map_or(Ok(()), Err)
    }

    /// The fault that the message described, if it was one.
    fn answer(self) -> Result<Option<Fault>, Error> {
        let mut watch = None;
        self.1
            .wait(|| watch.get_or_insert_with(|| self.0.watch()).check())
    }
}
