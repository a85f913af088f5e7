//! A sync may skip the cursor only when nothing can lie behind a gap.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use gprint_wire::ring::control;

use super::rig::{RING_WORDS, Random, Rig, SHORT_WORDS, WRITERS};
use crate::model::{Memory, Overflow};

fn with_a_wire(overflow: Overflow) -> Rig {
    let rig = Rig::new(Memory::Mapped, overflow);
    assert!(rig.ring.reader().catch_up_within_wire().is_none());
    rig.sync();
    assert!(rig.ring.reader().catch_up_within_wire().is_some());
    rig
}

/// As another stream's writer that has yet to store a word.
fn reserve(rig: &Rig, words: usize) {
    rig.control_word(control::CURSOR)
        .fetch_add(words as u64, Relaxed);
}

#[test]
fn most_short_launches_need_no_cursor() {
    let (rig, mut skipped) = (with_a_wire(Overflow::Wait), 0);
    for number in 0..500 {
        rig.write(0, number..number + 1, |_| false);
        skipped += u64::from(rig.ring.reader().catch_up_within_wire().is_some());
        rig.sync();
        assert_eq!(rig.ledger().delivered(), number + 1);
    }
    assert!((450..500).contains(&skipped), "{skipped}");
}

#[test]
fn a_batch_behind_a_gap_of_any_length_is_noticed() {
    for gap in (8..RING_WORDS - SHORT_WORDS).step_by(8) {
        let rig = with_a_wire(Overflow::Wait);
        reserve(&rig, gap);
        assert!(rig.ring.reader().catch_up_within_wire().is_some());
        rig.write(0, 0..1, |_| false);
        assert!(rig.ring.reader().catch_up_within_wire().is_none(), "{gap}");
    }
}

#[test]
fn a_dropped_batch_is_noticed() {
    let rig = with_a_wire(Overflow::KeepFirst);
    reserve(&rig, RING_WORDS);
    rig.write(0, 0..1, |_| false);
    assert!(rig.ring.reader().catch_up_within_wire().is_none());
}

#[test]
fn floods_meet_no_wire_and_calm_brings_it_back() {
    let rig = with_a_wire(Overflow::Wait);
    rig.write(0, 0..40, |_| false);
    rig.ring.poll();
    rig.sync();
    assert_eq!(rig.control_word(control::TRIPWIRE).load(Relaxed), 0);
    assert!(rig.ring.reader().catch_up_within_wire().is_none());
    rig.sync();
    assert!(rig.ring.reader().catch_up_within_wire().is_some());
}

#[test]
fn streams_that_sync_after_every_few_records_miss_none() {
    let rig = with_a_wire(Overflow::Wait);
    let _drain = crate::ring::Drain::start(&rig.ring).unwrap();
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let rig = &rig;
            scope.spawn(move || {
                let (mut random, mut next) = (Random(writer as u64), 0);
                while next < 600 {
                    let end = next + random.below(3);
                    rig.write(writer, next..end, |_| random.below(20) == 0);
                    rig.sync();
                    assert_eq!(rig.ledger().numbers[writer].len() as u64, end);
                    next = end;
                }
            });
        }
    });
}
