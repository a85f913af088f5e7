//! What one stream or GPU does to another's lines, counts and waits.

use std::io;

use gprint::{Record, Sink};
use gprint_device::gprint;

use super::*;
use crate::fake::{Code, kernel};

/// Starts a kernel of one thread that runs `first`, spins until the flag is raised, and runs `then`.
/// Returns once it spins.
fn pause_between(rig: &Rig, stream: &Stream, first: fn(), then: fn()) -> Flag {
    let (flag, spins) = (Flag::default(), Flag::default());
    let flags = (flag.clone(), spins.clone());
    stream.launch(&rig.module, 1, 1, move || {
        first();
        flags.1.raise();
        flags.0.wait();
        then();
    });
    spins.wait();
    flag
}

#[test]
fn a_mark_on_another_stream_breaks_no_line() {
    let (rig, text) = {
        let text = tempfile::NamedTempFile::new().unwrap();
        (Rig::new(builder().writer(text.reopen().unwrap())), text)
    };
    let flag = pause_between(&rig, &rig.stream, || gprint!("a"), || gprintln!("b"));
    rig.logger.mark(&rig.context.stream(), "other").unwrap();
    flag.raise();
    rig.sync().unwrap();
    assert_eq!(std::fs::read_to_string(text).unwrap(), "ab\n");
    assert_eq!(rig.out.text(), "ab\n");
}

#[test]
fn a_flush_whose_copy_is_held_up_lets_the_ring_drain() {
    // With a limit, a flush copies the counters after the cursor.
    let patience = Duration::from_secs(20);
    let rig = Rig::new(
        builder()
            .ring_size(SMALLEST_RING)
            .limit(10_000)
            .patience(patience),
    );
    let stream = std::sync::Arc::new(rig.context.stream());
    let flag = pause_between(&rig, &stream, || (), || (0..2000).for_each(|_| hi()));
    let copier = stream.clone();
    rig.gpu.before_next("cuMemcpyDtoHAsync_v2", || Ok(()));
    rig.gpu.before_next("cuMemcpyDtoHAsync_v2", move || {
        // The program's copy waits for the kernel, which is about to need room in the ring.
        copier.start_copy()?;
        flag.raise();
        Ok(())
    });
    rig.logger.flush().unwrap();
    rig.logger.sync(&*stream).unwrap();
    assert_eq!((rig.out.records().len(), lost(&rig.out)), (2000, 0));
}

#[test]
fn a_time_out_holds_while_another_streams_copy_waits_behind_a_hang() {
    let rig = Rig::new(builder());
    let hung = rig.context.stream();
    let flag = rig.hang(&hung);
    hung.start_copy().unwrap();
    rig.start(1, 1, hi);
    rig.stream.synchronize().unwrap();
    std::thread::scope(|scope| {
        let sync = scope.spawn(|| drop(rig.logger.sync_timeout(&rig.stream, BRIEF)));
        wait_until("the sync's return", || sync.is_finished());
        flag.raise();
    });
    assert_eq!(rig.out.text().lines().nth(1), Some("hi"));
}

#[test]
fn a_sinks_failure_is_not_lost_behind_another_gpus_crash() {
    struct Full;
    impl Sink for Full {
        fn record(&mut self, _record: &Record) -> io::Result<()> {
            Err(io::Error::other("the disk is full"))
        }
    }
    let other_gpu = Gpu::new();
    let other = other_gpu.context();
    let (module, stream) = (other.module(), other.stream());
    let rig = Rig::new(builder().sink(Full));
    other.make_current();
    module.attach(&rig.logger).unwrap();
    fault_of(rig.run(1, 1, || kernel::crash(Code::ILLEGAL_ADDRESS)));
    stream.launch(&module, 1, 1, hi);
    stream.synchronize().unwrap();
    let outcomes = [rig.logger.flush(), rig.logger.sync(&stream)];
    let is_told = outcomes
        .iter()
        .any(|outcome| matches!(outcome, Err(Error::Sink(_))));
    assert!(is_told, "{outcomes:?}");
}

#[test]
fn a_long_record_that_a_crash_cuts_in_a_later_fragment_is_counted_once() {
    let (rig, stalled) = (Rig::new(builder()), Flag::default());
    fault_of(rig.run(2, 1, move || {
        if thread::block_idx_x() == 0 {
            let stalled = stalled.clone();
            let stall = move || {
                stalled.raise();
                Flag::default().wait();
            };
            kernel::interrupt_next_call(|| kernel::interrupt_next_call(stall));
            gprintln!("{:?}", [7u64; 300].as_slice());
        } else {
            stalled.wait();
            hi();
            kernel::crash(Code::ILLEGAL_ADDRESS)
        }
    }));
    assert_eq!((rig.out.text(), lost(&rig.out)), ("hi\n".into(), 1));
}

#[test]
fn a_crash_that_fails_even_a_lookup_leaves_another_gpus_line_whole() {
    let other_gpu = Gpu::new();
    other_gpu.let_faults_fail_lookups();
    let other = other_gpu.context();
    let (module, stream) = (other.module(), other.stream());
    let rig = Rig::new(builder());
    other.make_current();
    module.attach(&rig.logger).unwrap();
    let flag = pause_between(&rig, &rig.stream, || gprint!("a"), || gprintln!("b"));
    stream.launch(&module, 1, 1, || kernel::crash(Code::ILLEGAL_ADDRESS));
    stream.synchronize().unwrap_err();
    fault_of(rig.logger.sync(&stream));
    flag.raise();
    rig.sync().unwrap();
    assert_eq!(rig.out.text(), "ab\n");
}
