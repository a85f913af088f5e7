//! Positions, grid ids, marks, counters and clocks that start just below where 32 or 40 bits wrap.
//!
//! A program gets there after hours of logging. These tests write the device's words instead.

use gprint::{LossCause, Overflow};
use gprint_wire::ring::{control, handle, mailbox};

use super::*;
use crate::fake::{Code, kernel};

const WRAPS: [u64; 3] = [1 << 31, 1 << 32, 1 << 40];
/// A position counts words, so a count of bytes wraps at an eighth of each.
const POSITION_WRAPS: [u64; 5] = [1 << 29, 1 << 31, 1 << 32, 1 << 37, 1 << 40];
const POLICIES: [Overflow; 3] = [Overflow::Wait, Overflow::KeepFirst, Overflow::KeepLast];
/// Several times what the smallest ring holds.
const FLOOD: u32 = 1500;

impl Rig {
    /// The address of a word of the control block.
    fn control(&self, index: usize) -> u64 {
        self.gpu
            .word(self.module.handle_address() + 8 * handle::CONTROL as u64)
            + 8 * index as u64
    }

    pub(super) fn mailbox(&self, index: usize) -> u64 {
        self.gpu.word(self.control(control::MAILBOX)) + 8 * index as u64
    }

    pub(super) fn cursor(&self) -> u64 {
        self.gpu.word(self.control(control::CURSOR))
    }

    /// Moves an idle ring on to `position`, as if writers had reserved all before it and kept none.
    fn skip_to(&self, position: u64, overflow: Overflow) {
        if overflow == Overflow::KeepLast {
            self.gpu.set_word(self.control(control::CURSOR), position);
        } else {
            self.gpu
                .set_word(self.mailbox(mailbox::DROPPED_START), self.cursor());
            self.gpu.set_word(
                self.control(control::CURSOR),
                position | control::CURSOR_CLOSED,
            );
            self.gpu
                .set_word(self.mailbox(mailbox::DROPPED_END), position);
        }
        self.logger.flush().unwrap();
        assert_eq!(self.cursor(), position);
    }

    /// Changes the one word that is not zero among these of the control block.
    fn change_used_word(&self, indices: std::ops::Range<usize>, change: impl Fn(u64) -> u64) {
        let first = self.control(0);
        let addresses = indices.map(|index| first + 8 * index as u64);
        let used: Vec<u64> = addresses
            .filter(|&address| self.gpu.word(address) != 0)
            .collect();
        assert_eq!(used.len(), 1);
        self.gpu.set_word(used[0], change(self.gpu.word(used[0])));
    }

    /// Sets the one counter that has moved, as if its call had run on to there.
    fn set_used_counter(&self, count: u64) {
        self.change_used_word(control::COUNTERS..control::COUNTERS + 2 * MAX_CALLS, |_| {
            count
        });
    }
}

/// More than this program has log calls.
const MAX_CALLS: usize = 1024;

/// Calls `test` with a ring of each kind, whose next batch starts `words` below each wrap.
fn below_each_position_wrap(placements: &[Memory], words: u64, test: impl Fn(&Rig, &str)) {
    for wrap in POSITION_WRAPS {
        for &memory in placements {
            for overflow in POLICIES {
                let rig = Rig::new(
                    builder()
                        .ring_size(SMALLEST_RING)
                        .memory(memory)
                        .overflow(overflow),
                );
                rig.skip_to(wrap - words, overflow);
                let case = format!("at {wrap:#x}, {memory:?}, {overflow:?}");
                test(&rig, &case);
                assert!(rig.cursor() > wrap, "the test stayed below the wrap {case}");
            }
        }
    }
}

#[test]
fn short_launches_and_long_records_cross_a_position_wrap() {
    below_each_position_wrap(&PLACEMENTS, 64, |rig, case| {
        for _ in 0..8 {
            rig.run(1, 1, numbered).unwrap();
            assert_eq!(rig.out.text(), "0\n", "{case}");
            rig.out.clear();
        }
    });
    below_each_position_wrap(&PLACEMENTS, 104, |rig, case| {
        rig.run(1, 1, || gprintln!("{:?}", [7u64; 300].as_slice()))
            .unwrap();
        assert_eq!(rig.out.text(), format!("{:?}\n", [7; 300]), "{case}");
    });
}

#[test]
fn a_ring_fills_across_a_position_wrap() {
    // The ring is full just at the wrap.
    below_each_position_wrap(&PLACEMENTS, SMALLEST_RING / 8, |rig, case| {
        rig.run(2, FLOOD / 2, numbered).unwrap();
        let mut numbers = numbers(&rig.out);
        numbers.dedup();
        assert_eq!(
            numbers.len() as u64 + lost(&rig.out),
            u64::from(FLOOD),
            "{case}"
        );
        assert!(numbers.len() > 100, "a ringful is kept {case}");
        rig.out.clear();
        rig.run(1, 1, hi).unwrap();
        assert_eq!(
            (rig.out.text(), lost(&rig.out)),
            ("hi\n".into(), 0),
            "{case}"
        );
    });
}

#[test]
fn a_crash_keeps_the_records_on_both_sides_of_a_position_wrap() {
    below_each_position_wrap(&[Memory::Mapped], 64, |rig, case| {
        fault_of(rig.run(1, 21, || match thread::index_1d() {
            20 => kernel::crash(Code::ILLEGAL_ADDRESS),
            _ => numbered(),
        }));
        // To a ring that keeps the last records, the words that were skipped are a loss.
        let skipped = u64::from(case.ends_with("KeepLast"));
        assert_eq!(
            (numbers(&rig.out), lost(&rig.out)),
            (Vec::from_iter(0..20), skipped),
            "{case}"
        );
    });
}

#[test]
fn launches_are_told_apart_and_limited_across_a_grid_id_wrap() {
    // A limit's tag holds 24 bits of an eighth of the grid id.
    for wrap in [1 << 27].into_iter().chain(WRAPS) {
        let rig = Rig::new(builder().limit(2));
        rig.context.set_next_grid_id(wrap - 10);
        (0..20).for_each(|_| rig.start(1, 3, hi));
        rig.sync().unwrap();
        assert_eq!(
            (launches(&rig.out), lost(&rig.out)),
            (vec![("".into(), 2); 20], 20),
            "at {wrap:#x}"
        );
    }
}

#[test]
fn replays_are_told_apart_named_and_limited_across_a_wrap_of_the_marks() {
    for wrap in [1 << 24, 1 << 31, 1 << 32] {
        let rig = Rig::new(builder().limit(2));
        rig.gpu.set_word(rig.control(control::MARK), wrap - 3);
        rig.logger.mark(&rig.stream, "step").unwrap();
        let graph = rig.stream.capture(|| rig.start(1, 3, hi)).unwrap();
        // A mark parts each pair of replays, and a sync follows it.
        for _ in 0..3 {
            rig.stream.replay(&graph).unwrap();
            rig.logger.mark(&rig.stream, "step").unwrap();
            rig.stream.replay(&graph).unwrap();
            rig.sync().unwrap();
        }
        assert_eq!(
            (launches(&rig.out), lost(&rig.out)),
            (vec![("step".into(), 2); 6], 6),
            "at {wrap:#x}"
        );
    }
}

#[test]
fn counts_of_losses_stay_exact_across_a_wrap() {
    for wrap in WRAPS {
        let small = || builder().ring_size(SMALLEST_RING);
        for (options, cause) in [
            (small().memory(Memory::Device), LossCause::DeviceRingFull),
            (small().overflow(Overflow::KeepLast), LossCause::Overwritten),
            (small().limit(5), LossCause::Limit),
        ] {
            let rig = Rig::new(options);
            rig.run(2, FLOOD / 2, hi).unwrap();
            rig.set_used_counter(wrap - 7);
            rig.sync().unwrap();
            let unseen = if cause == LossCause::Overwritten {
                rig.out.records().len() as u64
            } else {
                0
            };
            assert_eq!(lost(&rig.out) + unseen, wrap - 7, "{cause:?} at {wrap:#x}");

            rig.out.clear();
            rig.run(2, FLOOD / 2, hi).unwrap();
            let accounted = rig.out.records().len() as u64 + lost(&rig.out);
            assert_eq!(accounted, u64::from(FLOOD), "{cause:?} at {wrap:#x}");
            assert!(
                rig.out
                    .losses()
                    .iter()
                    .all(|loss| loss.cause() == cause && loss.is_exact())
            );
        }
    }
}

#[test]
fn the_count_after_a_crash_is_a_close_lower_bound_across_a_wrap() {
    for wrap in WRAPS {
        let rig = Rig::new(builder().ring_size(SMALLEST_RING).memory(Memory::Device));
        rig.run(2, FLOOD / 2, hi).unwrap();
        rig.set_used_counter(wrap - 7);
        rig.start(2, FLOOD / 2, hi);
        fault_of(rig.run(1, 1, || kernel::crash(Code::ILLEGAL_ADDRESS)));
        let lost = lost(&rig.out);
        assert!(
            (wrap..wrap + u64::from(FLOOD)).contains(&lost),
            "{lost:#x} at {wrap:#x}"
        );
    }
}

#[test]
fn a_spent_limit_stays_spent_however_many_calls_follow() {
    const COUNT: u64 = (1 << 40) - 1;
    for wrap in WRAPS {
        let (rig, half_way, go_on) = (
            Rig::new(builder().limit(5)),
            Flag::default(),
            Flag::default(),
        );
        let flags = (half_way.clone(), go_on.clone());
        rig.start(1, 40, move || {
            if thread::index_1d() == 20 {
                flags.0.raise();
                flags.1.wait();
            }
            hi();
        });
        half_way.wait();
        let budgets = control::BUDGETS..control::BUDGETS + control::BUDGET_WAYS * MAX_CALLS;
        rig.change_used_word(budgets, |word| word & !COUNT | (wrap - 3));
        go_on.raise();
        rig.sync().unwrap();
        assert_eq!(
            (rig.out.records().len(), lost(&rig.out)),
            (5, 35),
            "at {wrap:#x}"
        );
    }
}

#[test]
fn a_waiting_writer_keeps_its_patience_across_a_wrap_of_the_clock() {
    for wrap in WRAPS {
        let (rig, stalled, go_on) = (
            Rig::new(builder().ring_size(SMALLEST_RING)),
            Flag::default(),
            Flag::default(),
        );
        rig.gpu.set_word(rig.mailbox(mailbox::HEARTBEAT), wrap - 2);
        // The host can't read past this unfinished batch, so the flood behind it has to wait.
        let flags = (stalled.clone(), go_on.clone());
        rig.context.stream().launch(&rig.module, 1, 1, move || {
            let (stalled, go_on) = flags.clone();
            kernel::interrupt_next_call(move || {
                stalled.raise();
                go_on.wait();
            });
            gprintln!("{FLOOD}");
        });
        stalled.wait();
        rig.context.set_clock(wrap - 1_000_000_000);
        rig.start(2, FLOOD / 2, numbered);
        wait_until("a full ring", || {
            rig.cursor() > rig.gpu.word(rig.control(control::BOUND))
        });
        rig.context.set_clock(wrap - 2_000_000);
        std::thread::sleep(BRIEF);
        go_on.raise();
        rig.sync().unwrap();
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..=FLOOD), "at {wrap:#x}");
        assert!(rig.out.records().last().unwrap().time() > Duration::from_nanos(wrap));
    }
}
