//! What a [`Schedule`] decides: the order of blocks, warps and lanes, and how long each may run.

use crate::model::Schedule;

/// How many rounds of atomic operations a warp gets before the next warp's turn, at most.
const MAX_TURN: u32 = 64;

/// SplitMix64. It is written out so that a seed means the same whatever a dependency does.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: u32) -> u32 {
        (self.word() % u64::from(bound)) as u32
    }
}

/// The linear index of the block that starts `nth`, of `blocks`.
pub(super) fn block_at(schedule: Schedule, nth: u64, blocks: u64) -> u64 {
    let seed = match schedule {
        Schedule::Forward => return nth,
        Schedule::Reverse => return blocks - 1 - nth,
        Schedule::Seed(seed) => seed,
    };
    // A grid can be too large to list. Each step permutes the numbers below a power of two, and
    // repeating them until the result is in range permutes the blocks.
    let (bits, mut index) = (blocks.next_power_of_two().ilog2(), nth);
    loop {
        let mut keys = Random(seed);
        for _ in 0..4 {
            index = index
                .wrapping_mul(keys.word() | 1)
                .wrapping_add(keys.word())
                % (1 << bits);
            index ^= index >> bits.div_ceil(2).max(1);
        }
        if index < blocks {
            return index;
        }
    }
}

/// The byte of which an undefined value is made. By default that is NaN as a float, so that it shows.
/// Under other schedules it differs, so that comparing them finds whatever depends on it.
pub(super) fn undefined_byte(schedule: Schedule) -> u8 {
    match schedule {
        Schedule::Forward => 0xFF,
        Schedule::Reverse => 0x40,
        Schedule::Seed(seed) => Random(seed).word() as u8,
    }
}

/// The choices within one block.
pub(super) struct Order {
    schedule: Schedule,
    random: Random,
}

impl Order {
    pub(super) fn new(schedule: Schedule, block: u64) -> Self {
        let seed = match schedule {
            Schedule::Seed(seed) => seed,
            _ => 0,
        };
        Self {
            schedule,
            random: Random(Random(seed).word() ^ block),
        }
    }

    /// Takes the next to run out of a mask of lanes or of warps.
    #[inline]
    pub(super) fn take_next(&mut self, mask: &mut u32) -> Option<usize> {
        let mut rest = (*mask != 0).then_some(*mask)?;
        let next = match self.schedule {
            Schedule::Forward => rest.trailing_zeros(),
            Schedule::Reverse => rest.ilog2(),
            Schedule::Seed(_) => {
                for _ in 0..self.random.below(rest.count_ones()) {
                    rest &= rest - 1;
                }
                rest.trailing_zeros()
            }
        };
        *mask &= !(1 << next);
        Some(next as usize)
    }

    /// The length of a warp's next turn.
    pub(super) fn turn(&mut self) -> u32 {
        match self.schedule {
            Schedule::Seed(_) => 1 + self.random.below(4),
            _ => MAX_TURN,
        }
    }

    /// Whether a lane logs alone and runs on, when it has done so `already` times. Lanes that always
    /// met at a log call would use it as a barrier, which hides a race.
    pub(super) fn runs_ahead(&mut self, already: u32) -> bool {
        match self.schedule {
            Schedule::Forward => false,
            Schedule::Reverse => already < MAX_TURN,
            Schedule::Seed(_) => self.random.below(4) != 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_starts_each_block_once() {
        for blocks in [1, 2, 3, 4, 5, 64, 1000] {
            let order = |seed| -> Vec<u64> {
                let at = |nth| block_at(Schedule::Seed(seed), nth, blocks);
                (0..blocks).map(at).collect()
            };
            let mut orders: Vec<_> = (0..20).map(order).collect();
            assert!(blocks == 1 || orders.iter().any(|other| *other != orders[0]));
            for order in &mut orders {
                order.sort_unstable();
                assert!(order.iter().copied().eq(0..blocks));
            }
        }
    }
}
