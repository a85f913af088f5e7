//! Capturing launches in a graph, and replaying it.

use super::*;

#[test]
fn calls_during_a_capture_leave_it_valid() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        let graph = rig.stream.capture(|| {
            rig.start(1, 2, numbered);
            assert!(matches!(rig.sync(), Err(Error::Capturing)));
            rig.logger.flush().unwrap();
            rig.logger.sync(&rig.context.stream()).unwrap();
            rig.logger.set_focus("thread=1".parse().unwrap()).unwrap();
        });
        assert_eq!(rig.out.text(), "");
        rig.stream.replay(&graph.unwrap()).unwrap();
        rig.sync().unwrap();
        assert_eq!(rig.out.text(), "1\n");
    }
}

#[test]
fn a_sync_without_a_ring_leaves_a_capture_valid() {
    let rig = Rig::unattached(builder());
    let refused = || assert!(matches!(rig.sync(), Err(Error::Capturing)));
    rig.stream.capture(refused).unwrap();
}

#[test]
fn replays_are_told_apart_by_a_mark_or_a_sync_and_each_has_its_limit() {
    for (name, replays, syncs) in [("step", 3, 1), ("", 1, 3)] {
        let rig = Rig::new(builder().limit(5));
        let graph = rig.stream.capture(|| {
            if !name.is_empty() {
                rig.logger.mark(&rig.stream, name).unwrap();
            }
            rig.start(2, 20, hi);
        });
        let graph = graph.unwrap();
        for _ in 0..syncs {
            (0..replays).for_each(|_| rig.stream.replay(&graph).unwrap());
            rig.sync().unwrap();
        }
        assert_eq!(
            (launches(&rig.out), lost(&rig.out)),
            (vec![(name.into(), 5); 3], 105)
        );
    }
}

#[test]
fn unmarked_replays_count_as_one_launch() {
    let rig = Rig::new(builder());
    let graph = rig.stream.capture(|| rig.start(1, 2, hi)).unwrap();
    (0..3).for_each(|_| rig.stream.replay(&graph).unwrap());
    rig.sync().unwrap();
    assert_eq!(launches(&rig.out), [("".into(), 6)]);
}

#[test]
fn a_graph_follows_a_new_ring_and_outlives_its_logger() {
    let mut rig = Rig::new(builder());
    let graph = rig.stream.capture(|| {
        rig.logger.mark(&rig.stream, "step").unwrap();
        rig.start(1, 1, hi);
    });
    let graph = graph.unwrap();
    rig.logger.set_ring_size(SMALLEST_RING).unwrap();
    rig.stream.replay(&graph).unwrap();
    drop(rig.logger);
    rig.stream.replay(&graph).unwrap();
    rig.stream.synchronize().unwrap();
    assert_eq!(launches(&rig.out), [("step".into(), 1)]);
}
