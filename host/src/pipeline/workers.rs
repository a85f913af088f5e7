//! The formatting threads. They make text from chunks, which come back in the order they went.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::decode::Chunk;
use crate::model::Route;
use crate::sink::Style;
use crate::util::Pool;

/// A smaller chunk is formatted sooner than it could be handed over.
const SMALL_CHUNK_BYTES: usize = 8 << 10;
/// The chunks that are out at once hold at most this, and one chunk more.
const PENDING_BYTES: usize = 32 << 20;

/// A text sink's style, and the routes that it passes to another sink.
pub(super) type TextPlan = (Style, Vec<Route>);

pub(super) struct Rendered {
    pub(super) chunk: Chunk,
    /// For each sink, its text if that could be made ahead.
    pub(super) texts: Vec<Option<String>>,
}

struct Renderer {
    plans: Vec<Option<TextPlan>>,
    strings: Pool<String>,
}

impl Renderer {
    fn render(&self, chunk: Chunk) -> Rendered {
        let text = |(style, diverted): &TextPlan| {
            let mut text = self.strings.take();
            text.clear();
            // After a panic the sink meets it again, record by record, and it is reported there.
            let render = AssertUnwindSafe(|| {
                style.render(&chunk, |route| !diverted.contains(&route), &mut text)
            });
            catch_unwind(render).ok().flatten().map(|()| text)
        };
        let texts = self
            .plans
            .iter()
            .map(|plan| plan.as_ref().and_then(text))
            .collect();
        Rendered { chunk, texts }
    }
}

type Job = (Chunk, Sender<Rendered>);

pub(super) struct Workers {
    renderer: Arc<Renderer>,
    /// Zero if the output thread is to do it all.
    threads: usize,
    started: usize,
    jobs: (Sender<Job>, Receiver<Job>),
    pending: VecDeque<(Receiver<Rendered>, usize)>,
}

impl Workers {
    pub(super) fn new(plans: Vec<Option<TextPlan>>, threads: usize) -> Self {
        let threads = if threads > 1 && plans.iter().any(Option::is_some) {
            threads
        } else {
            0
        };
        let renderer = Arc::new(Renderer {
            plans,
            strings: Pool::new(2 * threads + 2),
        });
        Self {
            renderer,
            threads,
            started: 0,
            jobs: bounded(2 * threads + 1),
            pending: VecDeque::new(),
        }
    }

    /// Takes a chunk. Gives one back if it is ready, or if too many are out.
    pub(super) fn submit(&mut self, chunk: Chunk) -> Option<Rendered> {
        if self.pending.is_empty() && (chunk.bytes() < SMALL_CHUNK_BYTES || self.threads == 0) {
            return Some(self.renderer.render(chunk));
        }
        if self.started < self.threads.min(self.pending.len() + 1) {
            self.start_thread();
        }
        let (reply, rendered) = bounded(1);
        self.pending.push_back((rendered, chunk.bytes()));
        if self.started == 0 {
            let _ = reply.send(self.renderer.render(chunk));
        } else {
            // Neither send can fail: `self` holds the receivers.
            let _ = self.jobs.0.send((chunk, reply));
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
        let (renderer, jobs) = (Arc::clone(&self.renderer), self.jobs.1.clone());
        let work = move || {
            jobs.iter()
                .for_each(|(chunk, reply)| drop(reply.send(renderer.render(chunk))))
        };
        self.started += usize::from(crate::util::spawn("gprint format", work).is_ok());
    }

    /// Waits for the chunk that has been out the longest.
    pub(super) fn oldest(&mut self) -> Option<Rendered> {
        self.pending.pop_front()?.0.recv().ok()
    }

    pub(super) fn recycle(&self, texts: Vec<Option<String>>) {
        const POOLED_BYTES: usize = 2 << 20;
        texts
            .into_iter()
            .flatten()
            .filter(|text| text.capacity() <= POOLED_BYTES)
            .for_each(|text| self.renderer.strings.give(text));
    }
}
