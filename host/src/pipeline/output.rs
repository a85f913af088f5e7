//! The output thread: dumps events, decodes them, and gives the result to the sinks in order.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crossbeam_channel::Receiver;

use super::sinks::{AnySink, Sinks};
use super::workers::{Rendered, Workers};
use super::{Message, Shared};
use crate::decode::{Decoded, Decoder};
use crate::dump;
use crate::model::{Error, Event, Fault, Notice, Order};
use crate::sink;
use crate::util::lock;
use crate::util::spin_until;

pub(super) struct Output {
    shared: Arc<Shared>,
    dump: Option<dump::Writer>,
    decoder: Decoder,
    workers: Workers,
    sinks: Sinks,
    sites_taken: usize,
}

impl Output {
    pub(super) fn new(
        shared: Arc<Shared>,
        sinks: Vec<AnySink>,
        dump: Option<dump::Writer>,
        order: Order,
        threads: usize,
    ) -> Self {
        let sinks = Sinks::new(sinks, Arc::clone(&shared));
        let workers = Workers::new(sinks.plans(), threads);
        Self {
            shared,
            dump,
            decoder: Decoder::new(order),
            workers,
            sinks,
            sites_taken: 0,
        }
    }

    pub(super) fn run(mut self, messages: &Receiver<Message>) {
        while let Some(message) = self.next_message(messages) {
            match message {
                Message::Event(event, reply) => {
                    self.take_new_sites();
                    let fault = self.process(event);
                    if let Some(reply) = reply {
                        self.with_dump(dump::Writer::flush);
                        reply.send(fault);
                    }
                }
                Message::Rouse => {}
                Message::Close(reply) => {
                    self.close();
                    reply.send(None);
                    return;
                }
            }
            self.shared.note_progress();
        }
        self.close();
    }

    fn next_message(&mut self, messages: &Receiver<Message>) -> Option<Message> {
        while messages.is_empty() {
            let Some(rendered) = self.workers.oldest() else {
                self.with_dump(dump::Writer::flush);
                spin_until(|| !messages.is_empty());
                break;
            };
            self.write(rendered);
        }
        self.shared
            .asleep
            .store(messages.is_empty(), Ordering::Relaxed);
        let message = messages.recv().ok();
        self.shared.asleep.store(false, Ordering::Relaxed);
        message
    }

    fn take_new_sites(&mut self) {
        let new = lock(&self.shared.registry).in_order[self.sites_taken..].to_vec();
        self.sites_taken += new.len();
        for site in new {
            self.process(Event::Site(site));
        }
    }

    fn process(&mut self, event: Event) -> Option<Fault> {
        self.with_dump(|dump| dump.write(&event));
        self.decoder.push(event);
        self.pass_on()
    }

    fn pass_on(&mut self) -> Option<Fault> {
        let mut fault = None;
        while let Some(decoded) = self.decoder.pop() {
            match decoded {
                Decoded::Records(chunk) => {
                    if let Some(rendered) = self.workers.submit(chunk) {
                        self.write(rendered);
                    }
                }
                Decoded::Sync => {
                    self.write_pending();
                    self.sinks.each(|sink| sink.sync());
                }
                Decoded::Notice(notice) => {
                    self.write_pending();
                    self.sinks
                        .each(|sink| sink.notice(&notice).and_then(|()| sink.flush()));
                    match notice {
                        Notice::Fault(report) => fault = Some(report),
                        other => sink::warn(other),
                    }
                }
            }
        }
        fault
    }

    fn write_pending(&mut self) {
        while let Some(rendered) = self.workers.oldest() {
            self.write(rendered);
        }
    }

    fn write(&mut self, rendered: Rendered) {
        /// A buffer that a long record has grown is not worth keeping.
        const POOLED_WORDS: usize = 1 << 17;
        self.sinks.write(&rendered);
        self.workers.recycle(rendered.texts);
        let words = rendered.chunk.into_words();
        if words.capacity() <= POOLED_WORDS {
            self.shared.words.give(words);
        }
    }

    fn with_dump(&mut self, action: impl FnOnce(&mut dump::Writer) -> std::io::Result<()>) {
        if let Some(Err(error)) = self.dump.as_mut().map(action) {
            self.dump = None;
            lock(&self.shared.errors).push_back(Error::Sink(error));
        }
    }

    fn close(mut self) {
        self.decoder.finish();
        self.pass_on();
        self.write_pending();
        self.sinks.each(|sink| sink.sync());
        if let Some(Err(error)) = self.dump.take().map(dump::Writer::finish) {
            lock(&self.shared.errors).push_back(Error::Sink(error));
        }
    }
}
