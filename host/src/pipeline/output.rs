//! The output thread: decodes events, and gives the result to the sinks in order.

use std::sync::Arc;

use gprint_decode::batch::count_records;
use gprint_decode::{Decoded, Decoder, Event, Fault, Notice, progress};

use super::message::{Message, source_of};
use super::queue::Inbox;
use super::reply::Answer;
use super::shared::Shared;
use super::sinks::{AnySink, Sinks};
use super::workers::{Rendered, Workers};
use crate::util::{lock, warn};

pub(super) struct Output {
    shared: Arc<Shared>,
    decoder: Decoder,
    workers: Workers,
    sinks: Sinks,
    sites_taken: usize,
    /// The id of the latest event's source.
    source: u32,
}

/// Runs work of gprint's own, whose time must not count against the sinks.
fn own_work<T>(work: impl FnOnce() -> T) -> T {
    let _working = progress::working();
    work()
}

impl Output {
    pub(super) fn new(
        shared: &Arc<Shared>,
        sinks: Vec<AnySink>,
        decoder: Decoder,
        threads: usize,
    ) -> Self {
        let sinks = Sinks::new(sinks, Arc::clone(shared));
        Self {
            shared: Arc::clone(shared),
            decoder,
            workers: Workers::new(sinks.renderers(), threads),
            sinks,
            sites_taken: 0,
            source: 0,
        }
    }

    pub(super) fn run(mut self, inbox: &Inbox) {
        inbox.progress.adopt();
        loop {
            while inbox.is_empty() && self.write_oldest() {}
            match inbox.next() {
                Some(Message::Event(event, reply)) => {
                    let fault = self.process(event);
                    reply
                        .into_iter()
                        .for_each(|reply| reply.send(Answer::Delivered(fault.clone())));
                }
                Some(Message::Summed(event, _)) => _ = self.process(event),
                Some(Message::Rouse) => {}
                Some(Message::Flush(reply)) => {
                    while self.write_oldest() {}
                    reply.send(Answer::Delivered(None));
                }
                Some(Message::Close(reply)) => {
                    self.close();
                    return reply.send(Answer::Delivered(None));
                }
                None => return self.close(),
            }
        }
    }

    fn process(&mut self, event: Event) -> Option<Fault> {
        if own_work(|| lock(&self.shared.taps).take(&event, &self.shared)) {
            self.shared.note_arrival(0);
            return None;
        }
        match &event {
            Event::Batches { words, .. } if !self.sinks.is_empty() => {
                self.shared.note_arrival(count_records(words))
            }
            Event::Batches { .. } | Event::Loss(_) => self.shared.note_arrival(0),
            _ => {}
        }
        self.source = source_of(&event).unwrap_or(self.source);
        let events = self.shared.new_sites(&mut self.sites_taken).chain([event]);
        own_work(|| events.for_each(|event| self.decoder.push(event)));
        self.pass_on()
    }

    fn pass_on(&mut self) -> Option<Fault> {
        let mut fault = None;
        while let Some(decoded) = self.decoder.pop() {
            match decoded {
                Decoded::Batches(batches) => {
                    if let Some(rendered) = own_work(|| self.workers.submit(batches)) {
                        self.write(rendered);
                    }
                }
                Decoded::Sync => {
                    while self.write_oldest() {}
                    self.sinks
                        .for_source(self.source, |sinks| sinks.each(|sink| sink.sync()));
                }
                Decoded::Notice(mut notice) => {
                    while self.write_oldest() {}
                    if let Notice::Fault(report) = &mut notice
                        && let Some(whole) = own_work(|| lock(&self.shared.taps).last_fault())
                    {
                        *report = whole;
                    }
                    let notify = |sinks: &mut Sinks| {
                        sinks.each(|sink| sink.notice(&notice).and_then(|()| sink.flush()));
                        match notice {
                            Notice::Fault(report) => return Some(report),
                            other => warn(other),
                        }
                        None
                    };
                    fault = self.sinks.for_source(self.source, notify).or(fault);
                }
            }
        }
        fault
    }

    /// Writes the batches that have been with the formatting threads the longest, if they have any.
    fn write_oldest(&mut self) -> bool {
        let oldest = own_work(|| self.workers.oldest());
        oldest.map(|rendered| self.write(rendered)).is_some()
    }

    fn write(&mut self, mut rendered: Rendered) {
        /// The largest buffer that goes back to the pool. One that a long record has grown is not worth
        /// keeping.
        const POOLED_WORDS: usize = 1 << 17;
        if !self.sinks.is_empty() {
            let first = rendered.batches.iter().next();
            let source = first.map_or(0, |batch| batch.launch().source());
            rendered = self
                .sinks
                .for_source(source, |sinks| (sinks.write(&rendered), rendered).1);
            self.shared.note_written(rendered.batches.records());
        }
        self.workers.recycle(rendered.texts);
        let words = rendered.batches.into_words();
        if words.capacity() <= POOLED_WORDS {
            self.shared.words.give(words);
        }
    }

    fn close(mut self) {
        lock(&self.shared.taps).close_all();
        own_work(|| self.decoder.finish());
        self.pass_on();
        while self.write_oldest() {}
        self.sinks.each(|sink| sink.sync());
    }
}
