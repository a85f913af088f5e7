//! The formatting threads. They make text from batches, which come back in the order they went.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use gprint_decode::batch::Batches;
use gprint_decode::sink::Renderer;

use crate::util::Pool;

/// Fewer batches are formatted sooner than they could be handed over.
const SMALL_JOB_BYTES: usize = 8 << 10;
/// The jobs that are out at once hold at most this, and one job more.
const PENDING_BYTES: usize = 32 << 20;

pub(super) struct Rendered {
    pub(super) batches: Batches,
    /// For each sink, its text if that could be made ahead.
    pub(super) texts: Vec<Option<String>>,
}

struct Renderers {
    /// For each sink, what makes its text if it is a console.
    renderers: Vec<Option<Renderer>>,
    strings: Pool<String>,
}

impl Renderers {
    fn render(&self, batches: Batches) -> Rendered {
        let text = |renderer: &Renderer| {
            let mut text = self.strings.take();
            text.clear();
            // After a panic the sink meets it again, record by record, and it is reported there.
            let render = AssertUnwindSafe(|| renderer.render(&batches, &mut text));
            catch_unwind(render).ok().flatten().map(|()| text)
        };
        let texts = self
            .renderers
            .iter()
            .map(|renderer| renderer.as_ref().and_then(text))
            .collect();
        Rendered { batches, texts }
    }
}

type Job = (Batches, Sender<Rendered>);

pub(super) struct Workers {
    renderers: Arc<Renderers>,
    /// Zero if the output thread is to do it all.
    threads: usize,
    started: usize,
    jobs: (Sender<Job>, Receiver<Job>),
    pending: VecDeque<(Receiver<Rendered>, usize)>,
}

impl Workers {
    pub(super) fn new(renderers: Vec<Option<Renderer>>, threads: usize) -> Self {
        let threads = if threads > 1 && renderers.iter().any(Option::is_some) {
            threads
        } else {
            0
        };
        let renderers = Arc::new(Renderers {
            renderers,
            strings: Pool::new(2 * threads + 2),
        });
        Self {
            renderers,
            threads,
            started: 0,
            jobs: bounded(2 * threads + 1),
            pending: VecDeque::new(),
        }
    }

    /// Takes a job. Gives one back if it is ready, or if too many are out.
    pub(super) fn submit(&mut self, batches: Batches) -> Option<Rendered> {
        if self.pending.is_empty() && (batches.bytes() < SMALL_JOB_BYTES || self.threads == 0) {
            return Some(self.renderers.render(batches));
        }
        if self.started < self.threads.min(self.pending.len() + 1) {
            self.start_thread();
        }
        let (reply, rendered) = bounded(1);
        self.pending.push_back((rendered, batches.bytes()));
        if self.started == 0 {
            let _ = reply.send(self.renderers.render(batches));
        } else {
            // Neither send can fail: `self` holds the receivers.
            let _ = self.jobs.0.send((batches, reply));
        }
        let bytes: usize = self.pending.iter().map(|pending| pending.1).sum();
        let is_ready = self
            .pending
            .front()
            .is_some_and(|oldest| !oldest.0.is_empty());
        if is_ready || self.pending.len() > 2 * self.threads || bytes > PENDING_BYTES {
            self.oldest()
        } else {
            None
        }
    }

    fn start_thread(&mut self) {
        let (renderer, jobs) = (Arc::clone(&self.renderers), self.jobs.1.clone());
        let work = move || {
            jobs.iter()
                .for_each(|(batches, reply)| drop(reply.send(renderer.render(batches))))
        };
        self.started += usize::from(crate::util::spawn("gprint format", work).is_ok());
    }

    /// Waits for the job that has been out the longest.
    pub(super) fn oldest(&mut self) -> Option<Rendered> {
        self.pending.pop_front()?.0.recv().ok()
    }

    pub(super) fn recycle(&self, texts: Vec<Option<String>>) {
        const POOLED_BYTES: usize = 2 << 20;
        texts
            .into_iter()
            .flatten()
            .filter(|text| text.capacity() <= POOLED_BYTES)
            .for_each(|text| self.renderers.strings.give(text));
    }
}
