//! Runs a warp in rounds. In each, every lane that can goes on to its next wait.

use std::mem::take;

use gprint_decode::{Finding, Origin, lanes_of};

use super::machine::Wait;
use super::order::Order;
use super::thread::{Context, Thread, answer, lanes_where};
use super::{batch, meeting, reports};

/// Every so many rounds all lanes that wait for company go on, so that one which loops starves none.
const FAIR_ROUND: u32 = 64;

/// What lanes did, as far as it tells work from spinning.
#[derive(Clone, Copy, Default)]
pub(super) struct Activity {
    /// A lane changed an atomic, or returned.
    pub(super) worked: bool,
    /// A lane slept, or left an atomic as it was.
    pub(super) idled: bool,
}

/// Masks of lanes. A live lane is in one of the others, or at a barrier.
#[derive(Default)]
pub(super) struct Warp {
    pub(super) live: u32,
    pub(super) ready: u32,
    /// In a shuffle, vote, match or reduction.
    pub(super) meeting: u32,
    /// Parked at a log call. None is between turns.
    logging: u32,
    /// At `activemask`.
    polling: u32,
    rounds: u32,
    /// The rounds for which lanes have been in `meeting` with none getting an answer.
    pub(super) rounds_unmet: u32,
}

impl Warp {
    pub(super) fn new(lanes: usize) -> Self {
        let live = u32::MAX >> (32 - lanes);
        Self {
            live,
            ready: live,
            ..Self::default()
        }
    }

    /// Runs until no lane is ready, or until atomics say that other warps should have a turn.
    ///
    /// # Safety
    /// As for [`Thread::run`].
    pub(super) unsafe fn take_turn(
        &mut self,
        lanes: &mut [Thread],
        order: &mut Order,
        context: &mut Context<'_>,
        activity: &mut Activity,
    ) {
        let running = &*context.core.running;
        let mut turn = order.turn();
        while self.ready != 0 && turn != 0 {
            let (mut rest, mut gave_way, mut all_idle) = (take(&mut self.ready), false, true);
            while let Some(lane) = order.take_next(&mut rest).filter(|_| !running.has_ended()) {
                // SAFETY: the caller's promise.
                unsafe { self.run_lane(lanes, lane, order, context) };
                let wait = &lanes[lane].wait;
                let is_idle = matches!(wait, Wait::GiveWay { is_idle: true, .. });
                gave_way |= matches!(wait, Wait::GiveWay { .. });
                all_idle &= is_idle;
                activity.idled |= is_idle;
                activity.worked |=
                    matches!(wait, Wait::GiveWay { is_idle: false, .. } | Wait::Done);
            }
            turn = if all_idle || running.has_ended() {
                0
            } else {
                turn - u32::from(gave_way)
            };
            self.release(lanes, context, turn == 0);
        }
    }

    /// # Safety
    /// As for [`Thread::run`].
    unsafe fn run_lane(
        &mut self,
        lanes: &mut [Thread],
        lane: usize,
        order: &mut Order,
        context: &mut Context<'_>,
    ) {
        let (core, bit) = (context.core, 1 << lane);
        for lone_calls in 0.. {
            // SAFETY: the caller's promise.
            unsafe { lanes[lane].run(context) };
            core.check_shared_memory();
            match &lanes[lane].wait {
                &Wait::Log {
                    write, can_wait, ..
                } => {
                    let runs_ahead =
                        can_wait && !core.running.has_ended() && order.runs_ahead(lone_calls);
                    if can_wait && !runs_ahead {
                        // SAFETY: `write_group` takes the call back before the lane is resumed, and
                        // every turn ends with that.
                        unsafe { core.desk.parked.park(write, core.position.get()) };
                        self.logging |= bit;
                        return;
                    }
                    batch::write(lanes, bit, context);
                    if runs_ahead || matches!(lanes[lane].wait, Wait::Written { must_go_on: true })
                    {
                        continue;
                    }
                    self.ready |= bit;
                }
                Wait::Warp(call) if call.mask & bit == 0 => {
                    let (block, thread) = (core.position.get().block, lanes[lane].index);
                    let report = reports::outside_own_mask(Origin { block, thread }, lane, call);
                    core.running.end_with(Finding::Warp, report);
                }
                Wait::Warp(_) => self.meeting |= bit,
                Wait::ActiveLanes(..) => self.polling |= bit,
                Wait::Barrier { .. } => {}
                Wait::Done => self.live &= !bit,
                _ => self.ready |= bit,
            }
            return;
        }
    }

    /// Ends a round. Lanes at a log call or at `activemask` wait for as long as others may join them.
    fn release(&mut self, lanes: &mut [Thread], context: &mut Context<'_>, ends_turn: bool) {
        let met = meeting::answer_complete(lanes, self.meeting, self.live, context.core);
        (self.meeting, self.ready) = (self.meeting & !met, self.ready | met);
        let is_unmet = met == 0 && self.meeting != 0;
        self.rounds_unmet = if is_unmet {
            self.rounds_unmet.saturating_add(1)
        } else {
            0
        };

        self.rounds = self.rounds.wrapping_add(1);
        let is_fair = self.rounds.is_multiple_of(FAIR_ROUND);
        while self.logging != 0 && (self.ready == 0 || is_fair || ends_turn) {
            self.write_group(lanes, context);
        }
        while self.polling != 0 && (self.ready == 0 || is_fair) {
            self.answer_earliest_poll(lanes);
        }
    }

    /// Lets the smallest set of lanes with one key write. Those are likely inside a branch, and will
    /// then rejoin the others, as a GPU's lanes do.
    fn write_group(&mut self, lanes: &mut [Thread], context: &mut Context<'_>) {
        let key = |wait: &Wait| match wait {
            Wait::Log { key, .. } => *key,
            _ => 0,
        };
        let smallest = smallest_group(lanes, self.logging, key);
        let unwritten = context.core.desk.parked.take(smallest);
        answer(lanes, smallest & !unwritten, 0);
        batch::write(lanes, unwritten, context);
        (self.logging, self.ready) = (self.logging & !smallest, self.ready | smallest);
    }

    /// The lanes at the earliest line go first, since they may yet reach a later one. Those that came by
    /// different calls, as from two arms of a branch, are not together.
    fn answer_earliest_poll(&mut self, lanes: &mut [Thread]) {
        let poll = |wait: &Wait| match wait {
            Wait::ActiveLanes(at, calls) => Some((*at, *calls)),
            _ => None,
        };
        let line = |wait: &Wait| poll(wait).map(|poll| poll.0);
        let lines = lanes_of(self.polling).filter_map(|lane| line(&lanes[lane as usize].wait));
        let earliest = lines.min();
        let at_earliest = lanes_where(lanes, self.polling, |wait| line(wait) == earliest);
        let group = smallest_group(lanes, at_earliest, poll);
        answer(lanes, group, group.into());
        (self.polling, self.ready) = (self.polling & !group, self.ready | group);
    }
}

/// The fewest lanes of `among` that are all those with one key.
fn smallest_group<K: PartialEq>(lanes: &[Thread], among: u32, key: impl Fn(&Wait) -> K) -> u32 {
    let (mut rest, mut smallest) = (among, among);
    while let Some(first) = lanes_of(rest).next() {
        let wanted = key(&lanes[first as usize].wait);
        let group = lanes_where(lanes, rest, |wait| key(wait) == wanted);
        rest &= !group;
        if group.count_ones() < smallest.count_ones() {
            smallest = group;
        }
    }
    smallest
}
