//! The words in which a barrier or a warp operation that can't complete is reported.

use std::fmt::Write;

use gprint_device::__private::emulation::{SourceLine, WarpCall};

use super::machine::Wait;
use super::meeting;
use super::thread::Thread;
use crate::model::Origin;
use crate::text::{Coordinates, Counted};
use crate::util::lanes_of;

/// `absent` are the threads that are not at the barrier at `at`.
pub(super) fn barrier(block: [u32; 3], at: SourceLine, absent: &[&Thread]) -> String {
    let all_returned = absent
        .iter()
        .all(|thread| matches!(thread.wait, Wait::Done));
    let cure = if all_returned {
        " GPUs let a thread return first; to allow that here, set GPRINT_EARLY_RETURN=1 or call `Builder::early_return`."
    } else {
        ""
    };
    format!(
        "{} of block {} never reached the barrier at {at}: {}. Every thread of a block must reach the same `sync_threads`.{cure}",
        Counted(absent.len() as u64, "thread"),
        Coordinates(block),
        runs(absent, what_it_did)
    )
}

/// Some of the `live` lanes that `call` names have not made it.
pub(super) fn warp(block: [u32; 3], lanes: &[Thread], live: u32, call: &WarpCall) -> String {
    let threads = |mask| -> Vec<_> { lanes_of(mask).map(|lane| &lanes[lane as usize]).collect() };
    let arrived = meeting::arrived(lanes, live, call);
    format!(
        "in block {}, {} {}, but {}. Every lane of a mask must make the same call with that mask, or return.",
        Coordinates(block),
        runs(&threads(arrived), |_| "waited".to_owned()),
        in_call(call),
        runs(&threads(call.mask & live & !arrived), what_it_did)
    )
}

pub(super) fn outside_own_mask(origin: Origin, lane: usize, call: &WarpCall) -> String {
    format!(
        "{origin} waited {}, which lacks its own lane, {lane}.",
        in_call(call)
    )
}

fn in_call(call: &WarpCall) -> String {
    format!(
        "in `{}` at {} with the mask {:#010x}",
        call.name, call.at, call.mask
    )
}

fn what_it_did(thread: &Thread) -> String {
    match &thread.wait {
        Wait::Barrier { at, .. } => format!("waited at {at}"),
        Wait::Warp(call) => format!("waited {}", in_call(call)),
        Wait::Done => "returned".to_owned(),
        _ => "kept spinning for longer than GPRINT_PATIENCE".to_owned(),
    }
}

/// Runs of neighbouring threads, each with what they did.
fn runs(threads: &[&Thread], did: impl Fn(&Thread) -> String) -> String {
    const NAMED_RUNS: usize = 6;
    let adjoins = |a: &&Thread, b: &&Thread| {
        std::ptr::eq(std::ptr::from_ref(*a).wrapping_add(1), *b) && did(a) == did(b)
    };
    let mut text = String::new();
    for (index, run) in threads.chunk_by(adjoins).enumerate().take(NAMED_RUNS + 1) {
        let (first, last) = (
            Coordinates(run[0].index),
            Coordinates(run[run.len() - 1].index),
        );
        text += if index == 0 { "" } else { ", " };
        // Writing to a `String` can't fail.
        let _ = match (index, run.len()) {
            (NAMED_RUNS, _) => write!(text, "and more"),
            (_, 1) => write!(text, "thread {first} {}", did(run[0])),
            _ => write!(text, "threads {first} to {last} {}", did(run[0])),
        };
    }
    text
}
