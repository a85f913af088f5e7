//! A context's launches and copies, and the order in which they run.
//!
//! A stream's work runs in order. The default stream and the blocking streams also wait for each
//! other. All copies share one hardware queue, so one that waits behind a hung kernel holds up every
//! later copy of the context: the worst that a real GPU does.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use gprint_wire::ring::{LAUNCH_SLOTS, control, mailbox};

use super::code::{Code, Outcome};
use super::device::{Handle, Misuse, State, StreamKind};
use super::kernel::{self, Launch};
use super::memory::{self, Kind};

#[derive(Clone)]
pub enum Job {
    Kernel(Launch),
    /// gprint's own kernel, `gprint_mark`.
    Mark {
        module: Handle,
        target: u64,
        name: u32,
    },
    /// gprint's other kernel, `gprint_tag`. `grid` is the id after its own.
    Tag {
        target: u64,
        grid: u32,
        ticket: u32,
        is_picked: u32,
    },
    /// `is_pinned` tells registered memory from pageable, for which the caller waits.
    ToHost {
        to: u64,
        from: u64,
        bytes: usize,
        is_pinned: bool,
    },
    /// The words were staged when the call was made.
    ToDevice {
        to: u64,
        staged: Arc<[u64]>,
        bytes: usize,
    },
    Fill {
        to: u64,
        value: u8,
        bytes: usize,
    },
    /// A copy of the program's own, whose bytes don't matter.
    ProgramCopy,
}

impl Job {
    fn is_copy(&self) -> bool {
        !matches!(self, Self::Kernel(_) | Self::Mark { .. } | Self::Tag { .. })
    }
}

struct Work {
    ticket: u64,
    stream: (Handle, StreamKind),
    job: Job,
    is_running: bool,
}

impl Work {
    /// Whether later work on `stream` waits for this.
    fn holds_up(&self, stream: (Handle, StreamKind)) -> bool {
        use StreamKind::{Blocking, Default};
        self.stream.0 == stream.0
            || matches!(
                (self.stream.1, stream.1),
                (Default, Blocking) | (Blocking, Default)
            )
    }
}

/// The work that has not ended, oldest first.
#[derive(Default)]
pub struct Queue {
    work: Vec<Work>,
    /// The ticket of the newest work.
    pub tickets: u64,
}

impl Queue {
    pub fn push(&mut self, stream: (Handle, StreamKind), job: Job) {
        self.tickets += 1;
        self.work.push(Work {
            ticket: self.tickets,
            stream,
            job,
            is_running: false,
        });
    }

    pub fn end(&mut self, ticket: u64) {
        self.work.retain(|work| work.ticket != ticket);
    }

    pub fn is_empty(&self) -> bool {
        self.work.is_empty()
    }

    /// Whether all work up to `ticket` has ended: that of one stream, or of every stream.
    pub fn has_reached(&self, ticket: u64, stream: Option<(Handle, StreamKind)>) -> bool {
        let counts = |work: &Work| stream.is_none_or(|stream| work.holds_up(stream));
        !self
            .work
            .iter()
            .any(|work| work.ticket <= ticket && counts(work))
    }

    /// Marks the oldest work that waits for nothing as running.
    fn start_next(&mut self) -> Option<(u64, Job)> {
        let index = (0..self.work.len()).find(|&index| {
            let work = &self.work[index];
            let waits_for = |earlier: &Work| {
                earlier.holds_up(work.stream) || earlier.job.is_copy() && work.job.is_copy()
            };
            !work.is_running && !self.work[..index].iter().any(waits_for)
        })?;
        let work = &mut self.work[index];
        work.is_running = true;
        Some((work.ticket, work.job.clone()))
    }
}

/// Starts all the context's work that can start. After a crash it drops the rest instead, and makes
/// the fault known once no kernel runs. The caller then notifies the device's waiters.
pub fn advance(state: &mut State, handle: Handle) {
    loop {
        let context = state
            .contexts
            .get_mut(&handle)
            .expect("a context outlives its work");
        if let Some(&code) = context.crash.get() {
            context.queue.work.retain(|work| work.is_running);
            context.fault = context.queue.is_empty().then_some(code);
            return;
        }
        let Some((ticket, job)) = context.queue.start_next() else {
            return;
        };
        let outcome = run(state, handle, ticket, &job);
        let context = state.contexts.get_mut(&handle).expect("it was there above");
        if let Err(code) = outcome {
            context.crash.get_or_init(|| code);
        }
        if outcome.is_err() || !matches!(job, Job::Kernel(_)) {
            context.queue.end(ticket);
        }
    }
}

/// Starts a kernel's threads, or does any other job at once.
fn run(state: &mut State, context: Handle, ticket: u64, job: &Job) -> Outcome {
    match *job {
        Job::Kernel(Launch { module, .. }) | Job::Mark { module, .. }
            if !state.modules.contains_key(&module) =>
        {
            return state.refuse(Misuse::DeadHandle("cuGraphLaunch"), Code::LAUNCH_FAILED);
        }
        Job::Kernel(ref launch) => kernel::start(state, context, ticket, launch),
        Job::Mark { target, name, .. } => {
            let Some(block) = control_block(state, target)? else {
                return Ok(());
            };
            let word = block + 8 * control::MARK as u64;
            // SAFETY: the word is live, and is only ever touched atomically.
            let [epoch, last_name] = unsafe { &*(word as *const [AtomicU32; 2]) };
            // Relaxed, as in the PTX. The device's lock orders this before the stream's next work.
            epoch.fetch_add(1, Ordering::Relaxed);
            if name != 0 {
                last_name.store(name, Ordering::Relaxed);
            }
        }
        Job::Tag {
            target,
            grid,
            ticket,
            is_picked,
        } => {
            let Some(block) = control_block(state, target)? else {
                return Ok(());
            };
            // SAFETY: the block is live, and so is the mailbox that it names. Both are only ever
            // touched atomically.
            let word = |base: u64, index: usize| unsafe { &*(base as *const AtomicU64).add(index) };
            let (slot, entry) = (grid as usize % LAUNCH_SLOTS, |high| {
                u64::from(high) << 32 | u64::from(grid)
            });
            // Relaxed, as for a mark.
            let mailbox = word(block, control::MAILBOX).load(Ordering::Relaxed);
            word(block, control::PICKED + slot).store(entry(is_picked), Ordering::Relaxed);
            word(mailbox, mailbox::TICKETS + slot).store(entry(ticket), Ordering::Relaxed);
        }
        Job::ToHost {
            to,
            from,
            bytes,
            is_pinned,
        } => {
            touch(state, from, bytes)?;
            if is_pinned {
                touch(state, to, bytes)?;
            }
            // SAFETY: both are live: the caller of a copy to pageable memory is still waiting.
            unsafe { memory::copy(to, from, bytes) };
        }
        Job::ToDevice {
            to,
            ref staged,
            bytes,
        } => {
            touch(state, to, bytes)?;
            // SAFETY: the target is live, and `staged` holds this many bytes.
            unsafe { memory::copy(to, staged.as_ptr().expose_provenance() as u64, bytes) };
        }
        Job::Fill { to, value, bytes } => {
            touch(state, to, bytes)?;
            state.memory.fill(to, value, bytes);
        }
        Job::ProgramCopy => {}
    }
    Ok(())
}

/// The control block that the word at `target` names, if any.
fn control_block(state: &mut State, target: u64) -> Outcome<Option<u64>> {
    let mut block = 0u64;
    touch(state, target, 8)?;
    // SAFETY: the target is live, and `block` is a local.
    unsafe { memory::copy((&raw mut block).expose_provenance() as u64, target, 8) };
    if block != 0 && state.memory.find(block, 8 * control::WORDS).is_none() {
        return state.refuse(Misuse::KernelTouchedDeadMemory, Code::ILLEGAL_ADDRESS);
    }
    Ok(Some(block).filter(|&block| block != 0))
}

/// Faults if a copy's memory has gone while it was queued.
fn touch(state: &mut State, address: u64, bytes: usize) -> Outcome<Kind> {
    match state.memory.find(address, bytes) {
        Some(allocation) => Ok(allocation.kind),
        None => state.refuse(Misuse::DeadMemory("a queued copy"), Code::ILLEGAL_ADDRESS),
    }
}
