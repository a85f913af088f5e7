//! Runs a block: its warps in turn, from one barrier to the next.

use corosensei::stack::DefaultStack;
use gprint_decode::{Coordinates, Finding, unravel};
use gprint_device::__private::emulation::{self, Position};

use super::check::Checker;
use super::machine::{Core, Wait};
use super::order::Order;
use super::thread::{Context, Thread};
use super::warp::{Activity, Warp};
use super::{reports, signals};
use crate::model::Schedule;

/// After this many turns for each warp with nothing but spinning, a block counts as stalled.
const IDLE_PASSES: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// Every thread has returned or been stopped.
    Finished,
    /// Its threads are spinning, perhaps on another block. `worked` says that some did more first.
    Stalled { worked: bool },
}

/// Serves one block after another.
pub(super) struct Block<'a> {
    /// Boxed, because suspended threads point to it.
    core: Box<Core>,
    kernel: &'a dyn Fn(),
    threads: Vec<Thread>,
    warps: Vec<Warp>,
    order: Order,
    idle_passes: u32,
}

impl<'a> Block<'a> {
    pub(super) fn new(core: Core, kernel: &'a dyn Fn()) -> Self {
        let launch = &core.running.launch;
        let thread = |linear| Thread::new(unravel(linear, launch.block.0), linear);
        Self {
            threads: (0..launch.block_threads()).map(thread).collect(),
            warps: Vec::new(),
            order: Order::new(Schedule::Forward, 0),
            idle_passes: 0,
            core: Box::new(core),
            kernel,
        }
    }

    /// Becomes the block with this linear index.
    pub(super) fn begin(&mut self, index: u64) {
        let launch = &self.core.running.launch;
        let schedule = launch.settings.schedule;
        self.core.position.set(Position {
            block: launch.grid.unravel(index),
            ..self.core.position.get()
        });
        // A guard sees reads at one end of an array, so blocks and schedules take turns at which.
        let flip = match schedule {
            Schedule::Forward => 0,
            Schedule::Reverse => 1,
            Schedule::Seed(seed) => seed,
        };
        let guards_starts = (index ^ flip) & 1 == 1;
        self.core.shared.borrow_mut().begin_block(guards_starts);
        self.core.check(|checker| checker.begin_block(index));
        self.warps.clear();
        let warps = self.threads.chunks(32).map(|lanes| Warp::new(lanes.len()));
        self.warps.extend(warps);
        (self.order, self.idle_passes) = (Order::new(schedule, index), 0);
    }

    /// # Safety
    /// It is run again until it has finished, before it is dropped or begins another block.
    pub(super) unsafe fn run(&mut self, spare_stacks: &mut Vec<DefaultStack>) -> Outcome {
        let core = &*self.core;
        let mut scheduler = Scheduler {
            context: Context {
                core,
                kernel: self.kernel,
                spare_stacks,
            },
            threads: &mut self.threads,
            warps: &mut self.warps,
            order: &mut self.order,
        };
        core.shared.borrow_mut().enter();
        let outcome = signals::observe(&|signal, address| core.on_signal(signal, address), || {
            // SAFETY: the caller's promise.
            emulation::install(core, || unsafe { scheduler.run(&mut self.idle_passes) })
        });
        if outcome != Outcome::Finished {
            core.shared.borrow_mut().leave();
        }
        outcome
    }

    /// For a launch that has long done nothing but spin. If lanes are waiting for a spinning one,
    /// that ends it. Otherwise the host may yet end the spin.
    pub(super) fn report_stall(&self) {
        let mut warps = self.warps.iter().zip(self.threads.chunks(32));
        if let Some((warp, lanes)) = warps.find(|(warp, _)| warp.rounds_unmet >= IDLE_PASSES) {
            return report_unmet(&self.core, warp, lanes);
        }
        warn_of_stall(&self.core, &self.threads);
    }
}

fn warn_of_stall(core: &Core, threads: &[Thread]) {
    let block = core.position.get().block;
    core.running
        .warn_of_stall(|| reports::stall(block, threads));
}

fn report_unmet(core: &Core, warp: &Warp, lanes: &[Thread]) {
    if let Wait::Warp(call) = &lanes[warp.meeting.trailing_zeros() as usize].wait {
        let report = reports::warp(core.position.get().block, lanes, warp.live, call);
        core.running.end_with(Finding::Warp, report);
    }
}

/// A [`Block`] while it runs.
struct Scheduler<'a> {
    context: Context<'a>,
    threads: &'a mut [Thread],
    warps: &'a mut [Warp],
    order: &'a mut Order,
}

impl Scheduler<'_> {
    /// # Safety
    /// As for [`Block::run`].
    unsafe fn run(&mut self, idle_passes: &mut u32) -> Outcome {
        let (core, mut worked) = (self.context.core, false);
        while !core.running.has_ended() {
            let warps = self.warps.iter().enumerate();
            let mut ready = warps.fold(0, |mask, (n, warp)| mask | u32::from(warp.ready != 0) << n);
            if ready == 0 && !self.pass_barrier() {
                break;
            }
            let mut activity = Activity::default();
            while let Some(index) = self.order.take_next(&mut ready) {
                let (warp, end) = (
                    &mut self.warps[index],
                    self.threads.len().min(32 * index + 32),
                );
                let lanes = &mut self.threads[32 * index..end];
                // SAFETY: a block finishes only once all its threads have ended or been stopped.
                unsafe { warp.take_turn(lanes, self.order, &mut self.context, &mut activity) };
            }
            if activity.worked {
                (*idle_passes, worked) = (0, true);
            } else if activity.idled && *idle_passes < IDLE_PASSES {
                *idle_passes += 1;
            } else if activity.idled {
                return Outcome::Stalled { worked };
            }
        }
        if core.running.has_ended() && core.running.has_timed_out() {
            warn_of_stall(core, self.threads);
        }
        if let Some(overrun) = core.shared.borrow().find_far_overrun() {
            let block = Coordinates(core.position.get().block);
            let report = format!("a thread of block {block} {overrun}");
            core.running.end_with(Finding::SharedMemory, report);
        }
        for thread in self.threads.iter_mut() {
            thread.stop(&mut self.context);
        }
        core.check(Checker::end_block);
        Outcome::Finished
    }

    /// No thread can run. If all are at one barrier, lets them go on. Otherwise the block has ended,
    /// or has made a mistake that ends the launch.
    fn pass_barrier(&mut self) -> bool {
        let core = self.context.core;
        let mut warps = self.warps.iter().zip(self.threads.chunks(32));
        if let Some((warp, lanes)) = warps.find(|(warp, _)| warp.meeting != 0) {
            report_unmet(core, warp, lanes);
            return false;
        }
        let Some(first) = self.threads.iter().find_map(|thread| match thread.wait {
            Wait::Barrier { at, .. } => Some(at),
            _ => None,
        }) else {
            return false;
        };
        let (mut absent, mut votes) = (Vec::new(), 0);
        for thread in self.threads.iter() {
            match &thread.wait {
                Wait::Barrier { at, vote } if *at == first => votes += u64::from(*vote),
                Wait::Done if core.running.launch.settings.early_return => {}
                _ => absent.push(thread),
            }
        }
        if !absent.is_empty() {
            let (block, names) = (core.position.get().block, core.running.launch.names());
            let report = reports::barrier(block, first, &absent, names);
            core.running.end_with(Finding::Barrier, report);
            return false;
        }
        core.check(Checker::pass_barrier);
        self.threads
            .iter_mut()
            .for_each(|thread| thread.answer = votes);
        self.warps
            .iter_mut()
            .for_each(|warp| warp.ready = warp.live);
        true
    }
}
