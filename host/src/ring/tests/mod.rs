//! The real writer against the real reader, on plain threads that a thread sanitizer can follow.

mod damage;
mod hardware;
mod read_ahead;
mod rig;
mod tripwire;

use std::thread;

use gprint_decode::LossCause;
use gprint_wire::ring::control;

use super::Drain;
use crate::model::{Memory, Overflow};
use rig::{RING_WORDS, Random, Rig, SHORT_WORDS, WRITERS};

const RECORDS: u64 = 1200;
/// More than a ring can hold, of any records.
const OVERFULL: u64 = RING_WORDS as u64 / 8;

/// Each writer is a stream: it writes bursts of short and long records, and syncs after each while
/// the others go on. Every record is accounted for by the first sync after its call returns. Only a
/// `KeepLast` ring may count it at a later one, and then says "at least".
fn stress(rig: &Rig) {
    let has_doubted = || !rig.ledger().losses.iter().all(|loss| loss.is_exact());
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            scope.spawn(move || {
                let (mut random, mut next) = (Random(writer as u64), 0);
                while next < RECORDS {
                    let end = RECORDS.min(next + 1 + random.below(3 * OVERFULL));
                    rig.write(writer, next..end, |_| random.below(6) == 0);
                    next = end;
                    let written = rig.written();
                    rig.sync();
                    let accounted = rig.ledger().accounted();
                    assert!(accounted >= written || has_doubted());
                }
            });
        }
    });
    assert!(rig.ring.shared.config.overflow == Overflow::KeepLast || !has_doubted());
    let ledger = rig.ledger();
    assert_eq!(ledger.accounted(), WRITERS as u64 * RECORDS);
    assert!(
        ledger.delivered() > OVERFULL,
        "the ring was never used again"
    );
}

/// A long record is incomplete if batches went missing between two of its fragments.
fn assert_lost_only_to(rig: &Rig, cause: LossCause) {
    for loss in &rig.ledger().losses {
        assert!([cause, LossCause::Incomplete].contains(&loss.cause()));
    }
}

#[test]
fn waiting_writers_lose_nothing_over_many_laps() {
    let rig = Rig::new(Memory::Mapped, Overflow::Wait);
    let _drain = Drain::start(&rig.ring).unwrap();
    stress(&rig);
    assert_eq!(rig.ledger().delivered(), WRITERS as u64 * RECORDS);
    assert!(rig.tail() > 100 * RING_WORDS as u64);
}

#[test]
fn a_ring_closes_and_reopens_under_a_live_drain() {
    let rig = Rig::new(Memory::Mapped, Overflow::KeepFirst);
    let _drain = Drain::start(&rig.ring).unwrap();
    stress(&rig);
    assert_lost_only_to(&rig, LossCause::RingFull);
}

#[test]
fn every_loss_is_counted_once_while_other_streams_write_and_sync() {
    for (memory, overflow, cause) in [
        (Memory::Mapped, Overflow::Wait, LossCause::Stalled),
        (Memory::Mapped, Overflow::KeepFirst, LossCause::RingFull),
        (Memory::Mapped, Overflow::KeepLast, LossCause::Overwritten),
        (Memory::Device, Overflow::Wait, LossCause::DeviceRingFull),
        (Memory::Device, Overflow::KeepLast, LossCause::Overwritten),
    ] {
        // With no drain thread, a writer that waits runs out of patience.
        let rig = Rig::new(memory, overflow);
        let patience = rig.control_word(control::PATIENCE);
        patience.fetch_min(2_000_000, std::sync::atomic::Ordering::Relaxed);
        stress(&rig);
        assert_lost_only_to(&rig, cause);
        assert!(!rig.ledger().losses.is_empty());
    }
}

#[test]
fn a_full_ring_keeps_exactly_the_first_or_the_last() {
    let held = (RING_WORDS / SHORT_WORDS) as u64;
    for memory in [Memory::Mapped, Memory::Device] {
        for (overflow, skipped) in [(Overflow::KeepFirst, 0), (Overflow::KeepLast, 500 - held)] {
            let (rig, mut kept) = (Rig::new(memory, overflow), Vec::new());
            for start in [0, 500, 1000] {
                rig.write(0, start..start + 500, |_| false);
                rig.sync();
                kept.extend(start + skipped..start + skipped + held);
                assert_eq!(rig.ledger().numbers[0], kept);
                assert_eq!(rig.ledger().accounted(), start + 500);
            }
        }
    }
}

#[test]
fn a_writer_gives_up_even_if_the_clock_stands_still() {
    let mut rig = Rig::new(Memory::Mapped, Overflow::Wait);
    rig.started = None;
    let patience = rig.control_word(control::PATIENCE);
    patience.store(100_000, std::sync::atomic::Ordering::Relaxed);
    // Nothing drains the ring meanwhile.
    rig.write(0, 0..100, |_| false);
    rig.sync();
    assert_lost_only_to(&rig, LossCause::Stalled);
    let ledger = rig.ledger();
    assert_eq!((ledger.delivered(), ledger.accounted()), (64, 100));
}
