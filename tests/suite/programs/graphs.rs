//! Capturing launches in a graph, and replaying it.

use gprint::sink::Capture;
use gprint::{Error, Memory, Order};

use super::driver::Graph;
use crate::harness::gpu::PTX;
use crate::harness::*;

fn tagged_graph(rig: &Rig, mark: Option<&str>) -> Graph {
    Graph::capture(&rig.stream, || {
        if let Some(name) = mark {
            rig.logger.mark(&rig.stream, name).unwrap();
        }
        rig.start(2, 20, &kernel!(lines::tagged(1)));
    })
}

/// Each launch's replay, name and number of records.
fn launches(out: &Capture) -> Vec<(u64, String, usize)> {
    let records = out.records();
    let runs = records.chunk_by(|a, b| a.which_launch().arrival() == b.which_launch().arrival());
    runs.map(|run| {
        (
            run[0].which_launch().replay(),
            run[0].launch_name().unwrap_or("").into(),
            run.len(),
        )
    })
    .collect()
}

#[test]
fn unmarked_replays_count_as_one_launch_until_a_sync() {
    shared(|| {
        for memory in [Memory::Mapped, Memory::Device] {
            let (rig, out) = Rig::capturing(builder().memory(memory));
            let graph = tagged_graph(&rig, None);
            for times in [3, 1] {
                graph.replay(&rig.stream, times);
                rig.logger.sync(&rig.stream).unwrap();
            }
            assert_items(
                &sorted_lines(&out.text()),
                &sorted_lines(&tagged_text(1, 40).repeat(4)),
            );
            assert_eq!(
                launches(&out),
                [(0, String::new(), 120), (1, String::new(), 40)],
                "{memory:?}"
            );
        }
    });
}

#[test]
fn marked_replays_are_launches_of_their_own() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder().order(Order::Thread));
        tagged_graph(&rig, Some("step")).replay(&rig.stream, 3);
        rig.logger.sync(&rig.stream).unwrap();
        assert_text(&out.text(), &tagged_text(1, 40).repeat(3));
        assert_eq!(
            launches(&out),
            [0, 1, 2].map(|replay| (replay, "step".into(), 40))
        );
    });
}

#[test]
fn a_sync_during_capture_fails_and_spoils_nothing() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        let (logger, module, stream) = (&rig.logger, &rig.module, &rig.stream);
        let graph = Graph::capture(stream, || {
            // SAFETY: the kernel takes nothing.
            unsafe { gprint::launch!(rig.logger, module.hi<<<1, 1, 0, stream>>>()) }.unwrap();
            let error = logger.sync(stream).unwrap_err();
            assert!(matches!(error, Error::Capturing), "{error}");
            logger.flush().unwrap();
            logger.set_level(log::LevelFilter::Warn).unwrap();
        });
        assert_eq!(out.text(), "");
        graph.replay(stream, 3);
        logger.sync(stream).unwrap();
        assert_eq!(out.text(), "hi\nhi\nhi\n");
    });
}

#[test]
fn each_replay_has_its_own_limit_after_a_mark_or_a_sync() {
    shared(|| {
        for (mark, times, syncs) in [(Some("step"), 3, 1), (None, 1, 3)] {
            let (rig, out) = Rig::capturing(builder().limit(5));
            let graph = tagged_graph(&rig, mark);
            for _ in 0..syncs {
                graph.replay(&rig.stream, times);
                rig.logger.sync(&rig.stream).unwrap();
            }
            assert_eq!(
                (out.records().len(), lost(&out.losses())),
                (15, 105),
                "mark {mark:?}"
            );
        }
    });
}

#[test]
fn a_graph_follows_a_new_ring_and_new_filters() {
    shared(|| {
        let (mut rig, out) = Rig::capturing(builder().ring_size(64 << 10).order(Order::Thread));
        let graph = tagged_graph(&rig, Some("step"));
        graph.replay(&rig.stream, 1);
        rig.logger.set_ring_size(1 << 20).unwrap();
        rig.logger.set_focus("block=0".parse().unwrap()).unwrap();
        graph.replay(&rig.stream, 1);
        rig.logger.sync(&rig.stream).unwrap();
        assert_text(&out.text(), &(tagged_text(1, 40) + &tagged_text(1, 20)));
    });
}

#[test]
fn a_graph_outlives_its_logger() {
    isolated(|| {
        let (rig, first) = Rig::capturing(builder().ring_size(64 << 10));
        let graph = tagged_graph(&rig, Some("step"));
        graph.replay(&rig.stream, 1);
        drop(rig.logger);
        graph.replay(&rig.stream, 200);
        rig.stream.synchronize().unwrap();
        assert_eq!(first.records().len(), 40);

        let second = Capture::new();
        let logger = builder().sink(second.clone()).build().unwrap();
        logger.attach(&rig.module, PTX).unwrap();
        graph.replay(&rig.stream, 2);
        logger.sync(&rig.stream).unwrap();
        assert_eq!(second.records().len(), 80);
    });
}
