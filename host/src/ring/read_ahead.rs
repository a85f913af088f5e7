//! A second thread that takes the next chunk while the reader takes this one.
//!
//! One core can only wait for so many cache misses at once, and those bound a flood's drain. The
//! thread finds a batch by its first word alone, which a payload can imitate. So its run counts
//! only if it starts where the reader's own has ended.

use std::ops::Range;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use gprint_wire::batch::{ALIGN_WORDS, FRAGMENT_WORDS, batch_words};

use super::memory::HostWords;
use super::scan;
use crate::util::spin_until;

/// With fewer, it would take turns with the reader, the sinks or the program.
const MIN_CORES: usize = 4;

struct Job {
    ring: Arc<HostWords>,
    from: u64,
    words: Vec<u64>,
}

/// Batches that follow each other.
pub(super) struct Batches {
    pub(super) positions: Range<u64>,
    pub(super) words: Vec<u64>,
}

impl Batches {
    /// Copies up to a chunk of them, from `start`, into the empty `words`.
    pub(super) fn take(ring: &HostWords, start: u64, mut words: Vec<u64>) -> Self {
        let positions = start..scan::take_run(ring, start, &mut words);
        Self { positions, words }
    }
}

/// Dropping it ends the thread. The channels order its reads between the request and the answer.
pub(super) struct ReadAhead {
    jobs: Sender<Job>,
    runs: Receiver<Batches>,
}

impl ReadAhead {
    pub(super) fn start_if_cores_allow() -> Option<Self> {
        (crate::util::cores() >= MIN_CORES).then(Self::start)?
    }

    pub(super) fn start() -> Option<Self> {
        let ((jobs, requests), (answers, runs)) = (bounded(1), bounded(1));
        let work = move || {
            while let Some(job) = receive(&requests)
                && answers.send(take(job)).is_ok()
            {}
        };
        crate::util::spawn("gprint read ahead", work).ok()?;
        Some(Self { jobs, runs })
    }

    /// The run from the first batch at or after `from`, taken into the empty `words` while this
    /// thread calls `take_own`.
    pub(super) fn take_during<T>(
        &self,
        ring: &Arc<HostWords>,
        from: u64,
        words: Vec<u64>,
        take_own: impl FnOnce() -> T,
    ) -> (T, Option<Batches>) {
        let ring = Arc::clone(ring);
        let sent = self.jobs.send(Job { ring, from, words });
        (take_own(), sent.ok().and_then(|()| receive(&self.runs)))
    }
}

fn receive<T>(channel: &Receiver<T>) -> Option<T> {
    spin_until(|| !channel.is_empty());
    channel.recv().ok()
}

fn take(Job { ring, from, words }: Job) -> Batches {
    let longest = u64::from(batch_words(32, FRAGMENT_WORDS as u32));
    let mut starts = (from..from + longest).step_by(ALIGN_WORDS);
    let start = starts.find(|&start| scan::has_begun(&ring, start));
    Batches::take(&ring, start.unwrap_or(from), words)
}
