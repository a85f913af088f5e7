//! The words in which a barrier or a warp operation that can't complete is reported.

use gprint_decode::{Coordinates, Counted, Origin, lanes_of};
use gprint_device::__private::emulation::{SourceLine, WarpCall};

use super::machine::Wait;
use super::meeting;
use super::names::Names;
use super::thread::Thread;

/// `absent` are the threads that are not at the barrier at `at`.
pub(super) fn barrier(
    block: [u32; 3],
    at: SourceLine,
    absent: &[&Thread],
    names: &Names,
) -> String {
    let all_returned = absent
        .iter()
        .all(|thread| matches!(thread.wait, Wait::Done));
    let cure = if all_returned {
        " GPUs let a thread return first, but GPRINT_EARLY_RETURN is off."
    } else {
        ""
    };
    format!(
        "{} of block {} never reached the barrier at {at}: {}. Every thread of a block must reach the same `{}`.{cure}",
        Counted(absent.len() as u64, "thread"),
        Coordinates(block),
        runs(absent, what_it_did),
        names.barrier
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
        Wait::GiveWay { at, .. } => format!("kept spinning at {at}"),
        _ => "kept running".to_owned(),
    }
}

/// What a block's threads are waiting for, if some are spinning.
pub(super) fn stall(block: [u32; 3], threads: &[Thread]) -> Option<String> {
    let is_spinning = |thread: &Thread| matches!(thread.wait, Wait::GiveWay { is_idle: true, .. });
    threads.iter().any(is_spinning).then(|| {
        let threads: Vec<_> = threads.iter().collect();
        format!(
            "in block {}, {}",
            Coordinates(block),
            runs(&threads, what_it_did)
        )
    })
}

/// The threads that did each thing, and that thing.
fn runs(threads: &[&Thread], did: impl Fn(&Thread) -> String) -> String {
    const NAMED_DEEDS: usize = 4;
    let mut deeds: Vec<(String, Vec<&Thread>)> = Vec::new();
    for &thread in threads {
        let deed = did(thread);
        match deeds.iter_mut().find(|known| known.0 == deed) {
            Some(known) => known.1.push(thread),
            None => deeds.push((deed, vec![thread])),
        }
    }
    let named = deeds.iter().take(NAMED_DEEDS);
    let mut parts: Vec<_> = named
        .map(|(deed, threads)| format!("{} {deed}", names(threads)))
        .collect();
    parts.extend((deeds.len() > NAMED_DEEDS).then(|| "and more".to_owned()));
    parts.join("; ")
}

/// As in `threads 0 to 3, 8, 10 and 5 more`.
fn names(threads: &[&Thread]) -> String {
    const NAMED_RANGES: usize = 4;
    let adjoins =
        |a: &&Thread, b: &&Thread| std::ptr::eq(std::ptr::from_ref(*a).wrapping_add(1), *b);
    let ranges: Vec<_> = threads.chunk_by(adjoins).take(NAMED_RANGES).collect();
    let name = |range: &&[&Thread]| match range {
        [first, .., last] => format!(
            "{} to {}",
            Coordinates(first.index),
            Coordinates(last.index)
        ),
        _ => Coordinates(range[0].index).to_string(),
    };
    let list = ranges.iter().map(name).collect::<Vec<_>>().join(", ");
    match (threads.len(), threads.len() - ranges.concat().len()) {
        (1, _) => format!("thread {list}"),
        (_, 0) => format!("threads {list}"),
        (_, rest) => format!("threads {list} and {rest} more"),
    }
}
