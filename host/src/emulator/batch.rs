//! Takes lanes through the ring's writer together.
//!
//! None of them runs the user's code until all have left the writer. So whatever that code does, it
//! leaves no batch half written.

use std::time::Duration;

use gprint_decode::lanes_of;

use super::machine::Wait;
use super::thread::{Context, Thread, answer, lanes_where};

/// The lanes of `group` are at a log call, and all have one key. On return they have written.
pub(super) fn write(lanes: &mut [Thread], group: u32, context: &mut Context<'_>) {
    answer(lanes, group, group.into());
    context.core.is_writing.set(true);
    let (mut ready, mut waiting, mut idle_rounds) = (group, 0, 0);
    while ready != 0 {
        let mut paused = 0;
        for lane in lanes_of(ready) {
            let thread = &mut lanes[lane as usize];
            // SAFETY: it has started, under the same promise.
            unsafe { thread.run(context) };
            match thread.wait {
                Wait::Sum { .. } | Wait::Split { .. } => waiting |= 1 << lane,
                Wait::Pause => paused |= 1 << lane,
                _ => {}
            }
        }
        let answered = answer_groups(lanes, waiting);
        (ready, waiting) = (answered | paused, waiting & !answered);
        if answered == 0 && paused != 0 {
            idle_rounds += 1;
            if idle_rounds < 100 {
                std::thread::yield_now();
            } else {
                std::thread::sleep(Duration::from_micros(50));
            }
        }
    }
    context.core.is_writing.set(false);
}

/// Answers each sum and split that its whole group has reached, and gives those lanes.
fn answer_groups(lanes: &mut [Thread], waiting: u32) -> u32 {
    let (mut rest, mut answered) = (waiting, 0);
    while let Some(first) = lanes_of(rest).next() {
        let (met, result) = match lanes[first as usize].wait {
            Wait::Sum { group, .. } if group & !waiting == 0 => {
                let values = lanes_of(group).map(|lane| match lanes[lane as usize].wait {
                    Wait::Sum { value, .. } => value,
                    _ => 0,
                });
                (group, values.fold(0, u64::wrapping_add))
            }
            Wait::Split { group, key } if group & !waiting == 0 => {
                let is_same =
                    |wait: &Wait| matches!(wait, Wait::Split { key: other, .. } if *other == key);
                let same = lanes_where(lanes, group, is_same);
                (same, same.into())
            }
            _ => (0, 0),
        };
        answer(lanes, met, result);
        answered |= met;
        rest &= !(met | 1 << first);
    }
    answered
}
