//! Damaged ring bytes cost records, but never give one that was not written. The sink checks each.

use std::sync::atomic::Ordering::Relaxed;

use gprint_decode::{FaultCause, LossCause};

use super::rig::{RING_WORDS, Random, Rig, SHORT_WORDS, WRITERS};
use crate::model::{Memory, Overflow};

const SEEDS: u64 = 48;

fn snapshot(rig: &Rig) -> Vec<u64> {
    rig.words().iter().map(|word| word.load(Relaxed)).collect()
}

/// Flips bits, or fills ranges with garbage, an older lap, or batches from elsewhere in the ring.
fn damage(rig: &Rig, older_lap: &[u64], random: &mut Random) {
    let before = snapshot(rig);
    for _ in 0..=random.below(4) {
        let start = random.below(RING_WORDS as u64) as usize;
        let (len, kind) = (1 + random.below(200) as usize, random.below(5));
        for index in (start..start + len).map(|index| index % RING_WORDS) {
            let word = match kind {
                0 if random.below(16) > 0 => continue,
                0 => before[index] ^ 1 << random.below(64),
                1 => random.word(),
                2 => older_lap[index],
                3 => before[(index + SHORT_WORDS) % RING_WORDS],
                // The positions stay, so that the lengths behind them are read.
                _ if index % 8 == 0 => continue,
                _ => u64::MAX,
            };
            rig.words()[index].store(word, Relaxed);
        }
    }
}

#[test]
fn a_flight_recorder_counts_what_was_damaged() {
    for memory in [Memory::Mapped, Memory::Device] {
        let rig = Rig::new(memory, Overflow::KeepLast);
        for seed in 0..SEEDS {
            let (mut random, older_lap) = (Random(seed), snapshot(&rig));
            let start = seed * 16;
            rig.write(0, start..start + 16, |_| random.below(3) > 0);
            damage(&rig, &older_lap, &mut random);
            rig.sync();
            assert_eq!(rig.ledger().accounted(), rig.written());
        }
        assert!(rig.ledger().delivered() > SEEDS);
    }
}

#[test]
fn a_crash_salvages_every_undamaged_record() {
    let held = (RING_WORDS / SHORT_WORDS) as u64;
    for seed in 0..SEEDS {
        let (rig, mut random) = (Rig::new(Memory::Mapped, Overflow::Wait), Random(seed));
        let writer = seed as usize % WRITERS;
        rig.write(writer, 0..held, |_| false);
        rig.sync();
        let older_lap = snapshot(&rig);
        rig.write(writer, held..2 * held, |_| false);
        let whole = snapshot(&rig);
        damage(&rig, &older_lap, &mut random);
        let damaged = snapshot(&rig);
        let error = rig
            .ring
            .crash(FaultCause::Cuda("CUDA_ERROR_UNKNOWN".into()));
        assert!(error.fault().is_some());

        // A header and two values; the rest is padding.
        let used = |number: u64| {
            let start = (number - held) as usize * SHORT_WORDS;
            start..start + 10
        };
        let intact =
            (held..2 * held).filter(|&number| whole[used(number)] == damaged[used(number)]);
        let expected: Vec<_> = (0..held).chain(intact).collect();
        assert_eq!(rig.ledger().numbers[writer], expected, "seed {seed}");
    }
}

/// Two long records of a thread, without the end of the first and the start of the second.
fn write_halves_of_two_records(rig: &Rig) {
    rig.write(0, 0..1, |_| true);
    let len = rig.ring.control().cursor().unwrap().position as usize - RING_WORDS;
    rig.write(0, 1..3, |_| true);
    let full_fragment = 72;
    for word in &rig.words()[full_fragment..len + full_fragment] {
        word.store(0, Relaxed);
    }
}

#[test]
fn fragments_are_not_joined_across_overwritten_batches() {
    let rig = Rig::new(Memory::Mapped, Overflow::KeepLast);
    write_halves_of_two_records(&rig);
    rig.sync();
    assert_eq!(rig.ledger().numbers[0], [2]);
    assert_eq!(rig.ledger().accounted(), 3);
}

#[test]
fn a_sync_that_gives_up_on_a_gap_reports_it_and_leaves_the_ring_usable() {
    let rig = Rig::new(Memory::Mapped, Overflow::Wait);
    write_halves_of_two_records(&rig);
    let cursor = rig.ring.control().cursor().unwrap();
    rig.ring.reader().give_up_on_gaps(cursor).unwrap();
    rig.write(0, 3..7, |_| true);
    rig.sync();
    let ledger = rig.ledger();
    assert_eq!(ledger.numbers[0], [2, 3, 4, 5, 6]);
    let causes: Vec<_> = ledger.losses.iter().map(|loss| loss.cause()).collect();
    assert_eq!(causes, [LossCause::Interrupted, LossCause::Incomplete]);
}
