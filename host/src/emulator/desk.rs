//! What a worker leaves where the launching thread can see it: waiting log calls, and its crash.

use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gprint_decode::Origin;

use super::names::Names;
use super::panics::Unreported;
use super::parked::ParkedCalls;
use crate::pipeline::Outlet;

/// Twice a GPU thread's limit. Only the pages that are used cost memory.
pub(super) const STACK_BYTES: usize = 1 << 20;

/// A signal that a kernel's thread raised.
pub(super) struct Crash {
    pub(super) origin: Origin,
    pub(super) signal: &'static str,
    pub(super) address: Option<usize>,
    pub(super) is_stack_overflow: bool,
}

/// The flags are relaxed: they guard no memory.
#[derive(Default)]
pub(super) struct Desk {
    pub(super) parked: ParkedCalls,
    pub(super) panics: Unreported,
    pub(super) has_finished: AtomicBool,
    crash: OnceLock<Crash>,
    crash_is_reported: AtomicBool,
}

impl Desk {
    /// Called by a signal's handler, so it neither allocates nor locks. Returns once the launching
    /// thread has delivered the lines, or seems unable to, as when the crash holds a lock it needs.
    pub(super) fn await_report(&self, crash: Crash, outlet: &Outlet) {
        const GRACE: Duration = Duration::from_secs(5);
        if self.crash.set(crash).is_err() {
            return;
        }
        let (mut progress, mut since) = (outlet.progress(), Instant::now());
        while !self.crash_is_reported.load(Ordering::Relaxed)
            && since.elapsed() < outlet.patience.saturating_add(GRACE)
        {
            std::thread::sleep(Duration::from_millis(1));
            if outlet.progress() != progress {
                (progress, since) = (outlet.progress(), Instant::now());
            }
        }
    }

    pub(super) fn let_crash_proceed(&self) {
        self.crash_is_reported.store(true, Ordering::Relaxed);
    }

    /// Whether the worker can log no more.
    pub(super) fn is_still(&self) -> bool {
        self.has_finished.load(Ordering::Relaxed) || self.crash.get().is_some()
    }

    /// The report of a crash that has not had one.
    pub(super) fn describe_crash(&self, names: &Names) -> Option<String> {
        let crash = self.crash.get()?;
        if self.crash_is_reported.load(Ordering::Relaxed) {
            return None;
        }
        let mut text = format!("{} crashed with {}", crash.origin, crash.signal);
        // Writing to a `String` can't fail.
        let _ = match (crash.address, crash.signal) {
            _ if crash.is_stack_overflow => {
                write!(
                    text,
                    ": it overflowed its stack of {} KiB",
                    STACK_BYTES >> 10
                )
            }
            (Some(address), _) => {
                write!(text, " at address {address:#x}; a debugger shows the line")
            }
            (None, "SIGTRAP") => write!(
                text,
                ", as `{}` does with no debugger there",
                names.breakpoint
            ),
            _ => Ok(()),
        };
        for panic in self.panics.try_lock().iter().flat_map(|list| list.iter()) {
            let _ = write!(
                text,
                "\n{}:{} panicked: {}",
                panic.file, panic.line, panic.message
            );
        }
        Some(text)
    }
}
