//! Several threads take a flood out of the ring, and it comes out as from one.

use std::sync::atomic::Ordering::Relaxed;

use super::rig::{Random, Rig};
use crate::model::{Memory, Overflow};
use crate::ring::scan::CHUNK_WORDS;

const WORDS: usize = 8 * CHUNK_WORDS;
const CHUNK: u64 = CHUNK_WORDS as u64;

fn reading_ahead() -> Rig {
    Rig::sized(WORDS, Memory::Mapped, Overflow::Wait)
}

/// How far one step moves the tail, with the sinks idle and the ring known to be flooded.
fn step(rig: &Rig) -> u64 {
    let before = rig.tail();
    rig.ring.feed.lock().pretend_flood();
    rig.ring.poll();
    rig.tail() - before
}

#[test]
fn batches_of_any_length_come_once_and_in_order_over_several_laps() {
    let (rig, mut random) = (reading_ahead(), Random(1));
    for round in 0..8 {
        rig.write(0, round * 2000..(round + 1) * 2000, |_| {
            random.below(2) == 0
        });
        assert!(step(&rig) >= 4 * CHUNK);
        rig.sync();
    }
    assert!(rig.tail() > 3 * WORDS as u64);
    assert!(rig.ledger().numbers[0].iter().copied().eq(0..16_000));
}

#[test]
fn a_run_that_lies_behind_a_gap_waits_for_it() {
    let rig = reading_ahead();
    rig.write(0, 0..5000, |_| false);
    let unfinished = &rig.words()[CHUNK_WORDS - 32];
    let word = unfinished.swap(0, Relaxed);
    assert_eq!(step(&rig), CHUNK - 32);
    unfinished.store(word, Relaxed);
    rig.sync();
    assert!(rig.ledger().numbers[0].iter().copied().eq(0..5000));
}
