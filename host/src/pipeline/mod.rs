//! The way from the rings to the sinks.
//!
//! Events go through a queue to the output thread, which alone calls the sinks. With a dump, they
//! first pass the recorder's thread, which writes it. Every other thread waits for these two only
//! while they make progress, or while a pager holds them up, so a stuck sink can't hang the program.

mod backlog;
mod message;
mod output;
mod queue;
mod recorder;
mod reply;
mod shared;
mod sinks;
mod spool;
mod taps;
mod voices;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use message::{Message, source_of};
use output::Output;
pub(crate) use queue::{Limits, Watch};
use queue::{QUEUED_EVENTS, Queue, Shedding};
use reply::{Answer, Reply};
use shared::Shared;
pub(crate) use sinks::AnySink;

use crate::model::Error;
use crate::util::{lock, spawn, warn};
use gprint_decode::dump;
use gprint_decode::sink::{Callers, Spans};
use gprint_decode::{Decoded, Decoder};
use gprint_decode::{Event, Fault, FaultKind, Notice, Site};

/// The end of the pipeline into which rings put their events.
pub(crate) struct Outlet {
    /// The recorder's queue if there is a dump, and else the output thread's.
    first: Arc<Queue>,
    to_output: Arc<Queue>,
    shared: Arc<Shared>,
    callers: Arc<Callers>,
    pub(crate) patience: Duration,
}

impl Outlet {
    pub(crate) fn start(
        sinks: Vec<AnySink>,
        dump: Option<dump::Writer>,
        decoder: Decoder,
        threads: usize,
        limits: Limits,
        callers: Arc<Callers>,
    ) -> Result<Self, Error> {
        let (to_output, inbox) = Queue::new(limits, None);
        let shared = Arc::new(Shared::new(
            2 * QUEUED_EVENTS + 2 * threads + 2,
            &inbox.progress,
        ));
        let output = Output::new(&shared, sinks, decoder, threads);
        spawn("gprint output", move || output.run(&inbox)).map_err(Error::thread)?;
        let mut first = Arc::clone(&to_output);
        if let Some(dump) = dump {
            let (next, shared) = (Arc::clone(&to_output), Arc::clone(&shared));
            let inbox;
            (first, inbox) = Queue::new(limits, Some(&to_output));
            let record = move || recorder::run(dump, &inbox, &next, &shared);
            spawn("gprint dump", record).map_err(Error::thread)?;
        }
        Ok(Self {
            first,
            to_output,
            shared,
            callers,
            patience: limits.patience,
        })
    }

    /// A number that changes for as long as the sinks or the dump are taking something.
    pub(crate) fn progress(&self) -> u64 {
        self.first.progress()
    }

    pub(crate) fn watch(&self) -> Watch<'_> {
        self.first.watch()
    }

    /// How many `Batches` and `Loss` events the output thread has taken.
    pub(crate) fn arrivals(&self) -> u64 {
        self.shared.arrivals()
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

    /// Tells the decoder and the dump of a call site. It never waits for a sink.
    pub(crate) fn register(&self, site: Site) -> Result<Arc<Site>, Error> {
        self.shared.register(site)
    }

    /// Takes back a sink's error that can't be returned now, for the next sync.
    pub(crate) fn keep_error(&self, error: std::io::Error) {
        self.shared.report_end(error);
    }

    /// Wakes the pipeline's threads ahead of an event, so that they are ready when it comes.
    pub(crate) fn rouse(&self) {
        self.first.rouse();
        self.to_output.rouse();
    }

    /// Whether the queue is less than half full.
    pub(crate) fn keeps_up(&self) -> bool {
        self.first.len() < QUEUED_EVENTS / 2
    }

    /// Queues the event if there is room soon. If not, it drops the event and returns false, and the
    /// caller is to offer it again.
    pub(crate) fn offer(&self, event: Event) -> bool {
        self.offer_summed(event, None)
    }

    pub(crate) fn has_dump(&self) -> bool {
        !Arc::ptr_eq(&self.first, &self.to_output)
    }

    /// As [`Outlet::offer`], for batches whose [`dump::checksum_of_batches`] may be known.
    pub(crate) fn offer_summed(&self, event: Event, checksum: Option<u32>) -> bool {
        let message = match checksum {
            Some(checksum) => Message::Summed(event, checksum),
            None => Message::Event(event, None),
        };
        self.first.offer(message).is_none()
    }

    pub(crate) fn queue(&self, event: Event) -> Result<(), Error> {
        self.first.send(Message::Event(event, None))
    }

    /// Queues the event, and gives the means to wait until the sinks have had it and all before it.
    pub(crate) fn deliver(&self, event: Event) -> Result<Delivery<'_>, Error> {
        let source = source_of(&event);
        self.request(source, |reply| Message::Event(event, Some(reply)))
    }

    /// Waits until the sinks have had all that is queued, and ends no launch.
    pub(crate) fn flush(&self) -> Result<(), Error> {
        self.request(None, Message::Flush)?.wait()
    }

    /// Has a dump take the records in place of the sinks. Returns the id that closes it.
    pub(crate) fn open_tap(&self, dump: dump::Writer, filters: String) -> u64 {
        lock(&self.shared.taps).open(dump, filters)
    }

    pub(crate) fn close_tap(&self, id: u64) -> std::io::Result<()> {
        lock(&self.shared.taps).close(id)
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
            // Print the report now: the caller's clean-up may block on the hung GPU before it prints
            // the error.
            warn(hang);
        }
        fault.map_or_else(|| self.first.stuck(), Error::Fault)
    }

    /// Makes a fault's report on this thread, so that a stuck sink can't hide it. It lacks only what
    /// was logged before.
    fn decode_alone(&self, event: Event) -> Option<Fault> {
        let mut decoder = Decoder::without_history();
        self.shared
            .new_sites(&mut 0)
            .for_each(|site| decoder.push(site));
        decoder.push(event);
        std::iter::from_fn(|| decoder.pop()).find_map(|decoded| match decoded {
            Decoded::Notice(Notice::Fault(fault)) => Some(fault),
            _ => None,
        })
    }

    /// While the result lives, records that stuck sinks leave no room for are counted and dropped. It
    /// is for the last reading of a ring, which can't be tried again.
    pub(crate) fn start_shedding(&self) -> Shedding<'_> {
        self.first.start_shedding()
    }

    /// Has what slow sinks can't take wait on disk, since a display's watchdog lets no kernel wait for them.
    pub(crate) fn make_urgent(&self) {
        self.first.make_urgent();
        self.to_output.make_urgent();
    }

    /// Has the source's next lines printed as this thread's, should it be a test's.
    pub(crate) fn claim_lines(&self, source: u32) {
        self.shared.voices.claim(source);
        self.spans().note_thread(source);
    }

    pub(crate) fn spans(&self) -> &Spans {
        &self.callers.spans
    }

    /// Returns once the sinks have had everything and are dropped, with all their errors.
    pub(crate) fn close(&self) -> Vec<Error> {
        let outcome = self
            .request(None, Message::Close)
            .and_then(Delivery::answer);
        let unsent = self.first.close() + self.to_output.close();
        self.callers.log_here(None);
        self.callers.spans.clear();
        self.shared.voices.end();
        let stuck = outcome.is_err().then(|| Error::SinkStuck {
            waited: self.patience,
            lost: Some(unsent..=unsent + self.shared.records_in_hand()),
        });
        std::iter::from_fn(|| self.shared.take_error())
            .chain(stuck)
            .collect()
    }

    /// Notes in the dump, if there is one, the names of the filters that now hide records from it.
    pub(crate) fn note_filters(&self, names: String) {
        if !names.is_empty() && !Arc::ptr_eq(&self.first, &self.to_output) {
            self.queue(Event::Filters(names)).unwrap_or_else(warn);
        }
    }

    fn request(
        &self,
        source: Option<u32>,
        message: impl FnOnce(Reply) -> Message,
    ) -> Result<Delivery<'_>, Error> {
        let reply = Reply::default();
        self.first.send(message(reply.clone()))?;
        Ok(Delivery {
            outlet: self,
            reply,
            source,
        })
    }
}

/// A message on its way to the sinks.
#[must_use]
pub(crate) struct Delivery<'a> {
    outlet: &'a Outlet,
    reply: Reply,
    source: Option<u32>,
}

impl Delivery<'_> {
    /// Waits until the sinks have had the message. Fails with the oldest sink error that has not been
    /// returned yet.
    pub(crate) fn wait(self) -> Result<(), Error> {
        let shared = &self.outlet.shared;
        self.answer()?;
        shared.take_error().map_or(Ok(()), Err)
    }

    /// Waits until the sinks have had the message. If it was a fault, returns the report.
    fn answer(self) -> Result<Option<Fault>, Error> {
        let (queue, mut watch) = (&self.outlet.first, None);
        let answer = self
            .reply
            .wait(|| watch.get_or_insert_with(|| queue.watch()).check_reply())?;
        self.outlet.callers.log_here(self.source);
        match answer {
            Answer::Delivered(fault) => Ok(fault),
            Answer::Shed => Err(queue.stuck()),
        }
    }
}
