//! Launches' numbers and names.

use super::*;

#[test]
fn a_mark_names_the_launches_that_follow_it_on_the_stream() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        rig.start(1, 1, hi);
        for (name, threads) in [("fill", 2), ("sum", 3), ("fill", 4)] {
            rig.logger.mark(&rig.stream, name).unwrap();
            rig.start(1, threads, hi);
        }
        rig.run(1, 5, hi).unwrap();
        let expected = [("", 1), ("fill", 2), ("sum", 3), ("fill", 4), ("fill", 5)];
        assert_eq!(
            launches(&rig.out),
            expected.map(|(name, records)| (name.into(), records))
        );
    }
}

#[test]
fn a_mark_waits_for_no_kernel_and_renames_none_that_is_running() {
    let rig = Rig::new(builder());
    let flag = rig.hang(&rig.stream);
    rig.logger.mark(&rig.stream, "next").unwrap();
    flag.raise();
    rig.run(1, 1, hi).unwrap();
    assert_eq!(launches(&rig.out), [("".into(), 2), ("next".into(), 1)]);
}

#[test]
fn a_mark_in_a_context_without_a_ring_launches_nothing() {
    let rig = Rig::unattached(builder());
    rig.logger.mark(&rig.stream, "early").unwrap();
    assert_eq!(rig.gpu.calls("cuLaunchKernel"), 0);
}

#[test]
fn a_grid_id_that_is_seen_again_after_a_sync_is_a_new_launch() {
    let rig = Rig::new(builder());
    for _ in 0..2 {
        rig.context.set_next_grid_id(7);
        rig.run(1, 1, hi).unwrap();
    }
    assert_eq!(launches(&rig.out), [("".into(), 1), ("".into(), 1)]);
}
