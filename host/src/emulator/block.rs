//! Runs blocks on one OS thread: each warp in turn, until it has finished or is at a barrier.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use gprint_device::__private::emulation::{self, Position};

use super::machine::{Core, Wait};
use super::panics;
use super::running::{Ending, Running};
use crate::model::{Error, FaultCause, unravel};
use crate::text::{Coordinates, Counted};
use crate::util::lanes_of;

/// Twice a GPU thread's limit. Only the pages that are used cost memory.
const STACK_BYTES: usize = 1 << 20;
/// Every so many rounds all gathering lanes go on, so that one which loops starves no other.
const FAIR_ROUND: u32 = 64;

#[derive(Clone, Copy)]
enum State {
    Ready(u64),
    Waiting(Wait),
    Done,
}

struct Thread {
    index: [u32; 3],
    state: State,
    /// Only while it has started and is not done.
    coroutine: Option<Coroutine<Option<u64>, Wait, (), DefaultStack>>,
}

struct Scheduler<'a> {
    core: &'a Core,
    kernel: &'a dyn Fn(),
    threads: Vec<Thread>,
    spare_stacks: Vec<DefaultStack>,
}

/// Runs the launch's blocks until none is left.
pub(super) fn work(running: &Arc<Running>, kernel: &dyn Fn()) {
    let (core, dim) = (Core::new(Arc::clone(running)), running.launch.block.0);
    let thread = |linear| Thread {
        index: unravel(linear, dim),
        state: State::Done,
        coroutine: None,
    };
    let threads = (0..dim.iter().product()).map(thread).collect();
    let mut scheduler = Scheduler {
        core: &core,
        kernel,
        threads,
        spare_stacks: Vec::new(),
    };
    emulation::install(&core, || {
        while let Some(block) = running.next_block() {
            core.begin_block(block);
            scheduler.run_block();
        }
        for thread in 0..scheduler.threads.len() {
            while scheduler.threads[thread].coroutine.is_some() {
                scheduler.resume(thread, None);
            }
        }
    });
}

impl Scheduler<'_> {
    fn run_block(&mut self) {
        let running = &self.core.running;
        loop {
            self.threads
                .iter_mut()
                .for_each(|thread| thread.state = State::Ready(0));
            for first in (0..self.threads.len()).step_by(32) {
                self.run_warp(first..self.threads.len().min(first + 32));
            }
            let barrier = |thread: &Thread| {
                if let State::Waiting(Wait::Barrier(at)) = thread.state {
                    Some(at)
                } else {
                    None
                }
            };
            let Some(at) = self
                .threads
                .iter()
                .find_map(barrier)
                .filter(|_| !running.has_ended())
            else {
                return;
            };
            let absent: Vec<&Thread> = self
                .threads
                .iter()
                .filter(|thread| barrier(thread) != Some(at))
                .collect();
            if !absent.is_empty() {
                let block = Coordinates(self.core.position.get().block);
                let message = format!(
                    "{} of block {block} never reached the barrier at {at}: {}",
                    Counted(absent.len() as u64, "thread"),
                    describe(&absent)
                );
                return running.end(Ending::Fault(FaultCause::Barrier(message)));
            }
        }
    }

    fn run_warp(&mut self, warp: Range<usize>) {
        let mut idle_rounds = 0;
        for round in (0..FAIR_ROUND).cycle() {
            for thread in warp.clone() {
                if self.core.running.has_ended() {
                    return;
                }
                if let State::Ready(answer) = self.threads[thread].state {
                    self.resume(thread, Some(answer));
                }
            }
            let lanes = &mut self.threads[warp.clone()];
            let answered = answer_groups(lanes) || answer_gathers(lanes, round == FAIR_ROUND - 1);
            let paused = mask_of(lanes, |wait| matches!(wait, Wait::Pause));
            lanes_of(paused).for_each(|lane| lanes[lane as usize].state = State::Ready(0));
            idle_rounds = if answered { 0 } else { idle_rounds + 1 };
            match idle_rounds {
                0 => {}
                _ if paused == 0 => return,
                1..100 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }

    fn resume(&mut self, linear: usize, answer: Option<u64>) {
        let (core, kernel, thread) = (self.core, self.kernel, &mut self.threads[linear]);
        let mut coroutine = match thread.coroutine.take() {
            Some(coroutine) => coroutine,
            None => match self
                .spare_stacks
                .pop()
                .map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)
            {
                // SAFETY: `work` runs every coroutine to its end before `core` and `kernel` go.
                Ok(stack) => unsafe {
                    Coroutine::with_stack_unchecked(stack, move |suspender, _| {
                        core.suspender.set(suspender);
                        panics::run_reporting(kernel);
                    })
                },
                Err(cause) => {
                    return core.running.end(Ending::Error(Error::System {
                        action: "map a stack for an emulated thread",
                        cause,
                    }));
                }
            },
        };
        core.position.set(Position {
            thread: thread.index,
            lane: linear as u32 % 32,
            ..core.position.get()
        });
        match coroutine.resume(answer) {
            CoroutineResult::Yield(wait) => {
                (thread.state, thread.coroutine) = (State::Waiting(wait), Some(coroutine))
            }
            CoroutineResult::Return(()) => {
                thread.state = State::Done;
                self.spare_stacks.push(coroutine.into_stack());
            }
        }
    }
}

fn mask_of(lanes: &[Thread], picks: impl Fn(Wait) -> bool) -> u32 {
    let is_picked = |lane: &Thread| matches!(lane.state, State::Waiting(wait) if picks(wait));
    lanes.iter().enumerate().fold(0, |mask, (lane, thread)| {
        mask | u32::from(is_picked(thread)) << lane
    })
}

fn answer(lanes: &mut [Thread], mask: u32, value: u64) {
    lanes_of(mask).for_each(|lane| lanes[lane as usize].state = State::Ready(value));
}

/// Answers each sum and split that its whole group has reached.
fn answer_groups(lanes: &mut [Thread]) -> bool {
    let mut arrived = mask_of(lanes, |wait| {
        matches!(wait, Wait::Sum { .. } | Wait::Split { .. })
    });
    let mut answered = false;
    for lane in lanes_of(arrived) {
        let State::Waiting(wait @ (Wait::Sum { group, .. } | Wait::Split { group, .. })) =
            lanes[lane as usize].state
        else {
            continue;
        };
        if group & !arrived != 0 {
            continue;
        }
        answered = true;
        if let Wait::Split { key, .. } = wait {
            let same = group
                & mask_of(
                    lanes,
                    |other| matches!(other, Wait::Split { key: other, .. } if other == key),
                );
            answer(lanes, same, same.into());
        } else {
            let value = |lane: u32| {
                if let State::Waiting(Wait::Sum { value, .. }) = lanes[lane as usize].state {
                    value
                } else {
                    0
                }
            };
            let sum = lanes_of(group).map(value).fold(0, u64::wrapping_add);
            answer(lanes, group, sum);
            arrived &= !group;
        }
    }
    answered
}

/// Lets the smallest set of lanes with one key go on. Those are likely inside a branch, and will
/// then rejoin the others, as a GPU's lanes do.
fn answer_gathers(lanes: &mut [Thread], all: bool) -> bool {
    let mut rest = mask_of(lanes, |wait| matches!(wait, Wait::Gather { .. }));
    let mut smallest: Option<u32> = None;
    while let Some(State::Waiting(Wait::Gather { key })) = lanes
        .get(rest.trailing_zeros() as usize)
        .map(|lane| lane.state)
    {
        let group = mask_of(
            lanes,
            |other| matches!(other, Wait::Gather { key: other } if other == key),
        );
        rest &= !group;
        if all {
            answer(lanes, group, group.into());
        }
        smallest = smallest
            .into_iter()
            .chain([group])
            .min_by_key(|group| group.count_ones());
    }
    smallest
        .map(|group| answer(lanes, group, group.into()))
        .is_some()
}

/// Runs of threads, each with what it did instead.
fn describe(absent: &[&Thread]) -> String {
    const NAMED_RUNS: usize = 6;
    let instead = |thread: &Thread| match thread.state {
        State::Waiting(Wait::Barrier(at)) => format!("waited at {at}"),
        _ => "returned".to_owned(),
    };
    let adjoins = |a: &&Thread, b: &&Thread| {
        std::ptr::eq(std::ptr::from_ref(*a).wrapping_add(1), *b) && instead(a) == instead(b)
    };
    let mut text = String::new();
    for (index, run) in absent.chunk_by(adjoins).enumerate().take(NAMED_RUNS + 1) {
        let (first, last) = (
            Coordinates(run[0].index),
            Coordinates(run[run.len() - 1].index),
        );
        text += if index == 0 { "" } else { ", " };
        // Writing to a `String` can't fail.
        let _ = match (index, run.len()) {
            (NAMED_RUNS, _) => write!(text, "and more"),
            (_, 1) => write!(text, "thread {first} {}", instead(run[0])),
            _ => write!(text, "threads {first} to {last} {}", instead(run[0])),
        };
    }
    text + ". Every thread of a block must reach the same `sync_threads`."
}
