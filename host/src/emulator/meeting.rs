//! The results of shuffles, votes, matches and reductions.

use gprint_decode::lanes_of;
use gprint_device::__private::emulation::{Combine, WarpCall};

use super::machine::{Core, Wait};
use super::thread::{Thread, answer, lanes_where};
use crate::model::Schedule;

/// The lanes of `among` that have made the same call.
pub(super) fn arrived(lanes: &[Thread], among: u32, call: &WarpCall) -> u32 {
    let is_same = |other: &WarpCall| other.mask == call.mask && other.name == call.name;
    lanes_where(
        lanes,
        among & call.mask,
        |wait| matches!(wait, Wait::Warp(other) if is_same(other)),
    )
}

/// Answers each call that all the `live` lanes of its mask have made, and gives those lanes.
pub(super) fn answer_complete(lanes: &mut [Thread], waiting: u32, live: u32, core: &Core) -> u32 {
    // From a lane that takes no part, a GPU's shuffle gives zero. Other schedules show who counts on that.
    let is_forward = core.running.launch.settings.schedule == Schedule::Forward;
    let undefined = if is_forward { 0 } else { core.undefined };
    let (mut rest, mut answered) = (waiting, 0);
    while let Some(first) = lanes_of(rest).next() {
        rest &= !(1 << first);
        let Wait::Warp(call) = lanes[first as usize].wait else {
            continue;
        };
        let group = call.mask & live;
        if group & !waiting == 0 && arrived(lanes, waiting, &call) == group {
            combine(lanes, group, call.combine, undefined);
            core.check(|checker| checker.meet(lanes[0].linear as usize / 32, group, group == live));
            answered |= group;
            rest &= !group;
        }
    }
    answered
}

fn combine(lanes: &mut [Thread], group: u32, how: Combine, undefined: u8) {
    let mut values = [u64::from_ne_bytes([undefined; 8]); 32];
    for lane in lanes_of(group) {
        if let Wait::Warp(call) = &lanes[lane as usize].wait {
            values[lane as usize] = call.value;
        }
    }
    let fold = match how {
        Combine::Add => u64::wrapping_add,
        Combine::Min => u64::min,
        Combine::Max => u64::max,
        Combine::And => |a, b| a & b,
        Combine::Or => |a, b| a | b,
        Combine::Xor => |a, b| a ^ b,
        Combine::Lane(_) | Combine::Equal => return answer_each(lanes, group, &values),
    };
    let total = lanes_of(group)
        .map(|lane| values[lane as usize])
        .reduce(fold);
    answer(lanes, group, total.unwrap_or(0));
}

fn answer_each(lanes: &mut [Thread], group: u32, values: &[u64; 32]) {
    for lane in lanes_of(group) {
        let thread = &mut lanes[lane as usize];
        let Wait::Warp(call) = &thread.wait else {
            continue;
        };
        thread.answer = match call.combine {
            Combine::Lane(source) => values[source as usize % 32],
            _ => lanes_of(group)
                .filter(|&other| values[other as usize] == call.value)
                .fold(0, |mask, other| mask | 1 << other),
        };
    }
}
