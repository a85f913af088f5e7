//! Grids, warps and control flow.

use gprint::{Memory, Order};
use suite_kernels::{reference, scramble};

use crate::harness::*;

fn numbers(len: u32) -> &'static [u32] {
    pinned(&(0..len).map(scramble).collect::<Vec<_>>())
}

fn points(extent: Extent) -> impl Iterator<Item = [u32; 3]> {
    let (x, y, _) = extent.0;
    (0..extent.count()).map(move |n| [n % x, n / x % y, n / x / y])
}

#[test]
fn records_name_their_block_and_thread_in_any_shape() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        for (grid, block) in [
            ((1, 1, 1), (1, 1, 1)),
            ((3, 1, 1), (33, 1, 1)),
            ((2, 3, 1), (5, 7, 1)),
            ((2, 2, 3), (3, 5, 4)),
            ((1, 1, 1), (1024, 1, 1)),
            ((1, 1, 1), (1, 1024, 1)),
            ((1, 1, 2), (2, 8, 64)),
            ((1, 300, 1), (1, 1, 1)),
        ] {
            println!("grid {grid:?}, block {block:?}");
            out.clear();
            rig.run(grid, block, &kernel!(flow::coordinates())).unwrap();
            let dim = <[u32; 3]>::from(block);
            let threads = |b| points(block.into()).map(move |t| format!("{b:?} {t:?} {dim:?}\n"));
            let expected: String = points(grid.into()).flat_map(threads).collect();
            assert_text(&out.text(), &expected);
            let headers = out
                .records()
                .into_iter()
                .map(|r| format!("{:?} {:?} {:?}\n", r.block(), r.thread(), r.block_dim()));
            assert_text(&headers.collect::<String>(), &expected);
        }
    });
}

#[test]
fn part_filled_warps() {
    shared(|| {
        for (mask, block) in [
            (u32::MAX, 31),
            (u32::MAX, 65),
            (1, 96),
            (1 << 31, 96),
            (0xAAAA_AAAA, 50),
            (0x8421_F00D, 128),
        ] {
            println!("mask {mask:#x}, block {block}");
            assert_agrees_with_std(2, block, &kernel!(flow::masked(mask)));
        }
    });
}

#[test]
fn divergent_branches() {
    shared(|| assert_agrees_with_std(5, 200, &kernel!(flow::divergent())));
}

#[test]
fn loops_of_uneven_length() {
    shared(|| assert_agrees_with_std(5, 200, &kernel!(flow::uneven_loops())));
}

#[test]
fn two_sites_meet_in_one_function() {
    shared(|| assert_agrees_with_std(5, 200, &kernel!(flow::meeting(numbers(3)))));
}

#[test]
fn a_generic_function_has_a_site_for_each_type() {
    shared(|| assert_agrees_with_std(2, 100, &kernel!(flow::generic())));
}

#[test]
fn a_dependency_logs_under_its_own_name() {
    shared(|| {
        let out = capture(1, 40, &kernel!(flow::through_dependency()));
        let lines = |i| {
            format!(
                "compiled in the dependency {i}\ninstantiated Metres({i})\ninstantiated {}\n",
                i == 0
            )
        };
        assert_text(&out.text(), &(0..40).map(lines).collect::<String>());
        for record in out.records() {
            assert_eq!(record.site().module(), "suite_dependency");
            assert_contains(record.site().file(), &["dependency/src/lib.rs"]);
        }
    });
}

#[test]
fn lanes_with_slices_of_different_lengths() {
    shared(|| assert_agrees_with_std(2, 70, &kernel!(flow::ragged(numbers(20), 1))));
}

#[test]
fn long_records_come_whole_from_their_fragments() {
    shared(|| {
        assert_agrees_with_std(2, 70, &kernel!(flow::ragged(numbers(300), 1)));
        assert_agrees_with_std(2, 40, &kernel!(flow::ragged(numbers(3000), 397)));
    });
}

#[test]
fn both_placements_and_orders_give_the_same_lines() {
    shared(|| {
        for kernel in [
            kernel!(flow::uneven_loops()),
            kernel!(flow::ragged(numbers(200), 7)),
        ] {
            let expected = reference::text(4 * 70, &kernel.on_cpu);
            for memory in [Memory::Mapped, Memory::Device] {
                for order in [Order::Thread, Order::Arrival] {
                    println!("{memory:?}, {order:?}");
                    let mut records =
                        capture_with(builder().memory(memory).order(order), 4, 70, &kernel)
                            .records();
                    if order == Order::Arrival {
                        // The sort is stable, so this holds each thread to its program order.
                        records.sort_by_key(|record| (record.block(), record.thread()));
                    }
                    let text: String = records.iter().map(|record| format!("{record}\n")).collect();
                    assert_text(&text, &expected);
                }
            }
        }
    });
}

#[test]
fn arrival_order_and_time_agree_with_barriers() {
    shared(|| {
        let records = capture_with(builder(), 3, 160, &kernel!(flow::phases(5))).records();
        let expected: Vec<_> = (0..5 * 160).map(|n| (n / 160).to_string()).collect();
        for block in 0..3 {
            let own: Vec<_> = records
                .iter()
                .filter(|record| record.block()[0] == block)
                .collect();
            assert_items(
                &own.iter().map(ToString::to_string).collect::<Vec<_>>(),
                &expected,
            );
            let times: Vec<_> = own
                .iter()
                .filter(|record| record.thread()[0] == 0)
                .map(|record| record.time())
                .collect();
            assert!(times.is_sorted() && !times[4].is_zero(), "{times:?}");
        }
    });
}

#[test]
fn two_shared_arrays_are_apart() {
    shared(|| {
        let lines = |i: u32| {
            let (mirror, b) = (i ^ 63, 1000 + i);
            let start = if i.is_multiple_of(64) {
                format!("{:?}\n", [b, b + 1, b + 2])
            } else {
                String::new()
            };
            format!("{mirror} {}\n{start}", 1000 + mirror)
        };
        let out = capture(3, 64, &kernel!(flow::two_shared_arrays()));
        assert_text(&out.text(), &(0..3 * 64).map(lines).collect::<String>());
    });
}

#[test]
fn logging_leaves_results_alone() {
    shared(|| {
        let results = pinned_mut(&[0; 300]);
        let out = capture(3, 100, &kernel!(flow::compute(results.as_mut_ptr())));
        assert!(out.records().len() > 300);
        let result = |i| (0..i % 9).fold(i, |state, _| scramble(state));
        assert_items(results, &(0..300).map(result).collect::<Vec<_>>());
    });
}
