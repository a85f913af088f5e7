//! Syncs and flushes, and rings that fill.

use gprint::{LossCause, Overflow};

use super::*;
use crate::fake::kernel;

/// Several times what the smallest ring holds.
const FLOOD: (u32, u32) = (4, 600);

#[test]
fn a_sync_delivers_all_that_its_stream_logged() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        for stream in [&rig.stream, &rig.context.default_stream()] {
            // Short launches and long ones take different ways through a sync.
            for threads in [1, 1, 1, 200, 1, 40] {
                rig.out.clear();
                stream.launch(&rig.module, 3, threads, numbered);
                rig.logger.sync(stream).unwrap();
                assert_eq!(
                    numbers(&rig.out),
                    Vec::from_iter(0..3 * threads),
                    "{memory:?}"
                );
            }
        }
    }
}

#[test]
fn a_short_launch_is_synced_without_a_copy() {
    let rig = Rig::new(builder());
    rig.run(1, 1, hi).unwrap();
    let before = rig.gpu.calls("cuMemcpyDtoHAsync_v2");
    rig.run(1, 1, hi).unwrap();
    assert_eq!(rig.gpu.calls("cuMemcpyDtoHAsync_v2"), before);
    assert_eq!(rig.out.text(), "hi\nhi\n");
}

#[test]
fn a_flush_delivers_after_the_programs_own_wait() {
    for memory in PLACEMENTS {
        for wait in [Stream::synchronize, Stream::copy_back] {
            let rig = Rig::new(builder().memory(memory));
            rig.start(2, 40, numbered);
            wait(&rig.stream).unwrap();
            rig.logger.flush().unwrap();
            assert_eq!(numbers(&rig.out), Vec::from_iter(0..80));
        }
    }
}

#[test]
fn a_flush_and_another_streams_sync_wait_for_no_hung_kernel() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        let flag = rig.hang(&rig.context.stream());
        rig.logger.flush().unwrap();
        assert_eq!(rig.out.text(), "waiting\n");
        rig.run(1, 1, hi).unwrap();
        assert_eq!(rig.out.text(), "waiting\nhi\n");
        flag.raise();
    }
}

#[test]
fn a_sync_delivers_what_lies_behind_another_streams_unfinished_batch() {
    for memory in PLACEMENTS {
        let (rig, other) = (Rig::new(builder().memory(memory)), Flag::default());
        rig.run(1, 1, hi).unwrap();
        let (stalled, go_on) = (Flag::default(), other.clone());
        let is_stalled = stalled.clone();
        rig.context.stream().launch(&rig.module, 1, 1, move || {
            let (stalled, go_on) = (stalled.clone(), go_on.clone());
            kernel::interrupt_next_call(move || {
                stalled.raise();
                go_on.wait();
            });
            gprintln!("slow");
        });
        is_stalled.wait();
        rig.start(1, 1, numbered);
        rig.stream.synchronize().unwrap();
        // A sync that finds a hole asks the device how far the writers are.
        rig.gpu.before_next("cuMemcpyDtoHAsync_v2", move || {
            other.raise();
            Ok(())
        });
        rig.sync().unwrap();
        assert_eq!(rig.out.text(), "hi\nslow\n0\n");
    }
}

#[test]
fn writers_wait_for_room_in_a_mapped_ring() {
    let rig = Rig::new(builder().ring_size(SMALLEST_RING));
    rig.run(FLOOD.0, FLOOD.1, numbered).unwrap();
    assert_eq!(numbers(&rig.out), Vec::from_iter(0..FLOOD.0 * FLOOD.1));
    assert_eq!(lost(&rig.out), 0);
}

#[test]
fn a_ring_that_overflows_counts_exactly_and_works_again() {
    for (memory, overflow, cause) in [
        (Memory::Device, Overflow::Wait, LossCause::DeviceRingFull),
        (Memory::Device, Overflow::KeepLast, LossCause::Overwritten),
        (Memory::Mapped, Overflow::KeepLast, LossCause::Overwritten),
    ] {
        let rig = Rig::new(
            builder()
                .ring_size(SMALLEST_RING)
                .memory(memory)
                .overflow(overflow),
        );
        for _ in 0..2 {
            rig.out.clear();
            rig.run(FLOOD.0, FLOOD.1, numbered).unwrap();
            let losses = rig.out.losses();
            assert_eq!(
                (losses.len(), losses[0].cause(), losses[0].is_exact()),
                (1, cause, true)
            );
            let accounted = rig.out.records().len() as u64 + lost(&rig.out);
            assert_eq!(accounted, u64::from(FLOOD.0 * FLOOD.1));
        }
    }
}

#[test]
fn host_threads_sync_their_own_streams_at_once() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        let work = |host_thread: u32| {
            let stream = rig.context.stream();
            for round in 0..20 {
                let number = host_thread * 20 + round;
                stream.launch(&rig.module, 1, 1, move || gprintln!("{number}"));
                rig.logger.sync(&stream).unwrap();
                assert!(
                    numbers(&rig.out).contains(&number),
                    "{number} is not out yet"
                );
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|index| drop(scope.spawn(move || work(index)))));
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..80));
    }
}
