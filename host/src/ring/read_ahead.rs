//! Threads that take the next chunks while the reader takes this one.
//!
//! One core can only wait for so many cache misses at once, and those bound a flood's drain. Such a
//! thread finds a batch by its first word alone, which a payload can imitate. So what it takes counts
//! only if it starts where the batches before it have ended.

use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use gprint_decode::{Source, dump};
use gprint_wire::batch::{ALIGN_WORDS, FRAGMENT_WORDS, batch_words};

use super::kernels::grids_in;
use super::memory::HostWords;
use super::scan::{self, CHUNK_WORDS};
use crate::util::spin_until;

/// With fewer cores for each, they would take turns with the reader, the sinks or the program.
const CORES_FOR_EACH: usize = 4;
/// With more, the output thread is what holds a flood back.
const MAX_THREADS: usize = 3;

/// One chunk to take.
pub(super) struct Job {
    pub(super) ring: Arc<HostWords>,
    /// The chunk is the batches that start in the [`CHUNK_WORDS`] from here.
    pub(super) from: u64,
    /// An empty buffer for them.
    pub(super) words: Vec<u64>,
    /// The ring's source, if there is a dump.
    pub(super) dumped_as: Option<Source>,
    /// Whether the ring has named launches.
    pub(super) needs_grids: bool,
}

/// Batches that follow each other.
pub(super) struct Batches {
    pub(super) positions: Range<u64>,
    pub(super) words: Vec<u64>,
    /// For the dump. It is worked out here, while the words are in this core's cache.
    pub(super) checksum: Option<u32>,
    /// Their grid ids if those are needed, found here for the same reason.
    pub(super) grids: Vec<u32>,
}

impl Job {
    /// Copies the whole batches that follow each other from `start`.
    pub(super) fn take_from(mut self, start: u64) -> Batches {
        let len = CHUNK_WORDS - (start - self.from) as usize;
        let positions = start..scan::take_up_to(&self.ring, start, len, &mut self.words);
        let sum = |source| dump::checksum_of_batches(source, &self.words);
        Batches {
            positions,
            checksum: self.dumped_as.map(sum),
            grids: grids_in(if self.needs_grids { &self.words } else { &[] }),
            words: self.words,
        }
    }

    /// As [`Job::take_from`], from what looks like the chunk's first batch.
    fn search_and_take(self) -> Batches {
        let (from, longest) = (self.from, batch_words(32, FRAGMENT_WORDS as u32));
        let mut starts = (from..from + u64::from(longest)).step_by(ALIGN_WORDS);
        let start = starts.find(|&start| scan::has_begun(&self.ring, start));
        self.take_from(start.unwrap_or(from))
    }
}

/// Dropping it ends the thread. The channels order its reads between the request and the answer.
pub(super) struct ReadAhead {
    jobs: Sender<Job>,
    taken: Receiver<Batches>,
}

impl ReadAhead {
    pub(super) fn start_as_cores_allow() -> Vec<Self> {
        Self::start(MAX_THREADS.min(crate::util::cores() / CORES_FOR_EACH))
    }

    pub(super) fn start(threads: usize) -> Vec<Self> {
        let start = |_| {
            let ((jobs, requests), (answers, taken)) = (bounded::<Job>(1), bounded(1));
            let work = move || {
                while let Some(job) = receive(&requests)
                    && answers.send(job.search_and_take()).is_ok()
                {}
            };
            crate::util::spawn("gprint read ahead", work).ok()?;
            Some(Self { jobs, taken })
        };
        (0..threads).filter_map(start).collect()
    }

    /// Hands the thread a job. [`ReadAhead::finish`] must follow before the next.
    pub(super) fn begin(&self, job: Job) {
        // If the thread has died, `finish` says so.
        let _ = self.jobs.send(job);
    }

    pub(super) fn finish(&self) -> Option<Batches> {
        receive(&self.taken)
    }
}

fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    spin_until(|| !channel.is_empty());
    channel.recv().ok()
}
