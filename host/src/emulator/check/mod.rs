//! The checker. In code that a compiler has instrumented, it finds races, bad addresses, reads of unwritten
//! memory, and arithmetic that a GPU does differently.
//!
//! cpp/sanitizer_hooks.c tells it of each access. That is compared with the latest ones to the same bytes,
//! which [`shadow`] keeps, in the order that [`clocks`] knows.

pub(crate) mod buffers;
mod checker;
mod clocks;
mod findings;
mod modules;
mod releases;
mod shadow;
mod stamp;

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use gprint_decode::{FaultCause, Origin, unravel};
use rustc_hash::FxHashMap;

pub(super) use checker::{Checker, Event, Verdict};
use findings::{Findings, Site};
pub(crate) use modules::hooks_of_program;
use releases::Releases;
use shadow::Pages;
use stamp::{SITES, Stamp, Ticks};

use super::names::Names;
use crate::model::Dim;
use crate::util::lock;

/// Gets an address, a number of bytes, an event, the code that caused it, and its context.
pub(super) type Handler = unsafe extern "C" fn(usize, usize, u32, usize, *const c_void);
/// `gprint_detail_watch`, which gives this OS thread's events to a handler and its context.
pub type Watch = unsafe extern "C" fn(Option<Handler>, *const c_void);

/// What an instrumented program provides for a launch.
#[derive(Clone)]
pub struct Hooks {
    /// The program's own.
    pub watch: Watch,
    /// In C++, lets other threads run.
    pub give_way: Option<unsafe extern "C" fn()>,
    /// Only if the kernel may use none of the host's other memory, as on a GPU.
    pub host: Option<HostMemory>,
}

/// What a launch by `<<< >>>` passes of the host's memory.
#[derive(Clone)]
pub struct HostMemory {
    /// Where the arguments are.
    pub parameters: Range<usize>,
    /// The arguments that are pointers.
    pub pointers: Vec<usize>,
}

#[derive(Default)]
struct Sites {
    numbers: FxHashMap<Site, u16>,
    in_order: Vec<Site>,
}

/// What a checked launch's blocks share.
pub(super) struct Check {
    pub(super) watch: Watch,
    pub(super) give_way: Option<unsafe extern "C" fn()>,
    host: Option<HostMemory>,
    kernel: Option<String>,
    grid: Dim,
    block: Dim,
    ticks: Ticks,
    pages: Mutex<Pages>,
    releases: Mutex<Releases>,
    /// Relaxed: it is set before the kernel's own atomic, which orders it.
    has_releases: AtomicBool,
    sites: Mutex<Sites>,
    findings: Mutex<Findings>,
}

impl Check {
    pub(super) fn new(hooks: Hooks, kernel: Option<String>, grid: Dim, block: Dim) -> Self {
        Self {
            watch: hooks.watch,
            give_way: hooks.give_way,
            host: hooks.host,
            kernel,
            grid,
            block,
            ticks: Ticks::for_blocks(grid.0.map(u64::from).iter().product()),
            pages: Mutex::default(),
            releases: Mutex::default(),
            has_releases: AtomicBool::new(false),
            sites: Mutex::default(),
            findings: Mutex::default(),
        }
    }

    /// Whether it is a launch by `<<< >>>`, which only instrumented code makes.
    pub(super) fn is_strict(&self) -> bool {
        self.host.is_some()
    }

    /// The mistakes that did not end the launch. An unedited program is told of each only once.
    pub(super) fn take_report(&self, names: &Names) -> Option<FaultCause> {
        let findings = std::mem::take(&mut *lock(&self.findings));
        findings.report(self.kernel.as_deref(), names, self.is_strict())
    }

    fn releases(&self) -> MutexGuard<'_, Releases> {
        self.has_releases.store(true, Ordering::Relaxed);
        lock(&self.releases)
    }

    fn has_releases(&self) -> bool {
        self.has_releases.load(Ordering::Relaxed)
    }

    /// The site's number in stamps. The last number stands for all that are too many.
    fn number(&self, site: Site) -> u16 {
        let Sites { numbers, in_order } = &mut *lock(&self.sites);
        *numbers.entry(site).or_insert_with(|| {
            in_order.push(site);
            in_order.len().min(SITES) as u16 - 1
        })
    }

    fn site(&self, stamp: Stamp) -> Site {
        match usize::from(stamp.site()) {
            number if number + 1 == SITES => Site::Code(1),
            number => lock(&self.sites).in_order[number],
        }
    }

    fn origin(&self, stamp: Stamp) -> Origin {
        Origin {
            block: self.grid.unravel(self.ticks.block(stamp)),
            thread: unravel(stamp.thread(), self.block.0),
        }
    }
}
