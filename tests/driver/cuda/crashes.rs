//! Kernels that trap, touch an illegal address or fail an assert.

use gprint::{FaultKind, LossCause};
use gprint_device::gassert_eq;

use super::*;
use crate::fake::{Code, kernel};

fn last_words() {
    gprintln!("last words");
    kernel::crash(Code::ILLEGAL_ADDRESS)
}

#[test]
fn a_crash_delivers_the_mapped_ring_and_is_returned_by_every_later_wait() {
    for lookups_fail in [false, true] {
        let rig = Rig::new(builder());
        if lookups_fail {
            rig.gpu.let_faults_fail_lookups();
        }
        rig.start(1, 1, last_words);
        for outcome in [
            rig.sync(),
            rig.sync(),
            rig.logger.sync_timeout(&rig.stream, AGES),
            rig.logger.flush(),
        ] {
            let fault = fault_of(outcome);
            assert_eq!(fault.cuda_error(), Some("CUDA_ERROR_ILLEGAL_ADDRESS"));
            assert_eq!(fault.last_records()[0].to_string(), "last words");
        }
        drop(rig.logger);
        assert_eq!(
            (rig.out.text(), faults(&rig.out).len()),
            ("last words\n".into(), 1)
        );
    }
}

#[test]
fn a_crash_loses_a_device_ring_and_says_so() {
    let rig = Rig::new(builder().memory(Memory::Device));
    rig.run(1, 1, hi).unwrap();
    assert_contains(
        fault_of(rig.run(1, 1, last_words)),
        "set GPRINT_MEMORY=mapped",
    );
    assert_eq!(rig.out.text(), "hi\n");
}

#[test]
fn a_failed_assert_is_reported_from_either_placement() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory));
        let fault = fault_of(rig.run(2, 40, || gassert_eq!(thread::index_1d() / 79, 0)));
        assert_eq!(fault.kind(), FaultKind::Assert);
        assert_contains(&fault.failures()[0], "block 1 thread 39");
    }
}

#[test]
fn records_behind_a_dead_threads_unfinished_batch_are_delivered() {
    let (rig, stalled) = (Rig::new(builder()), Flag::default());
    let outcome = rig.run(2, 1, move || {
        if thread::block_idx_x() == 0 {
            let stalled = stalled.clone();
            kernel::interrupt_next_call(move || {
                stalled.raise();
                Flag::default().wait();
            });
            hi();
        } else {
            stalled.wait();
            last_words();
        }
    });
    assert_eq!(fault_of(outcome).kind(), FaultKind::Cuda);
    assert_eq!(rig.out.text(), "last words\n");
    let losses = rig.out.losses();
    assert_eq!(
        (losses[0].cause(), losses[0].is_exact(), lost(&rig.out)),
        (LossCause::Interrupted, false, 1)
    );
}

#[test]
fn a_crash_that_the_program_waited_for_is_reported_by_a_flush_or_a_drop() {
    for flushes in [true, false] {
        let rig = Rig::new(builder());
        rig.start(1, 1, last_words);
        assert_eq!(rig.stream.copy_back(), Err(Code::ILLEGAL_ADDRESS));
        if flushes {
            assert_eq!(fault_of(rig.logger.flush()).kind(), FaultKind::Cuda);
        }
        drop(rig.logger);
        assert_eq!(
            (rig.out.text(), faults(&rig.out).len()),
            ("last words\n".into(), 1)
        );
    }
}

#[test]
fn a_kernel_that_is_killed_after_a_time_out_is_reported_again() {
    let rig = Rig::new(builder());
    rig.hang(&rig.stream);
    assert_eq!(
        fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF)).kind(),
        FaultKind::Timeout
    );
    rig.context.kill(Code::LAUNCH_FAILED);
    assert_eq!(fault_of(rig.sync()).kind(), FaultKind::Cuda);
    assert_eq!(rig.out.text(), "waiting\n");
}

#[test]
fn a_driver_error_that_is_not_sticky_is_no_crash() {
    let rig = Rig::new(builder());
    rig.gpu
        .before_next("cuLaunchKernel", || Err(Code::OUT_OF_MEMORY));
    let error = rig.logger.mark(&rig.stream, "step").unwrap_err();
    assert!(matches!(error, Error::Cuda { .. }), "{error}");
    rig.gpu
        .before_next("cuStreamSynchronize", || Err(Code::OUT_OF_MEMORY));
    let error = rig.run(1, 1, hi).unwrap_err();
    assert!(matches!(error, Error::Cuda { .. }), "{error}");
    rig.sync().unwrap();
    assert_eq!((rig.out.text(), faults(&rig.out).len()), ("hi\n".into(), 0));
}

#[test]
fn a_long_record_whose_start_was_overwritten_before_a_crash_is_counted_once() {
    let options = builder().ring_size(SMALLEST_RING);
    let rig = Rig::new(options.overflow(gprint::Overflow::KeepLast));
    fault_of(rig.run(1, 1, || {
        gprintln!("{:?}", [7u64; 10_000].as_slice());
        last_words();
    }));
    assert_eq!((rig.out.text(), lost(&rig.out)), ("last words\n".into(), 1));
}
