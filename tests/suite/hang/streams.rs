//! Hangs on a GPU, where the kernel outlives the wait for it.

use std::time::Duration;

use cust::memory::{AsyncCopyDestination, DeviceBuffer};
use gprint::{FaultKind, Memory};

use super::{DEADLOCK_LINES, assert_finds_the_deadlock};
use crate::harness::gpu::{new_stream, start};
use crate::harness::*;

const BRIEF: Duration = Duration::from_millis(200);

#[test]
fn sync_timeout_finds_a_deadlock_and_leaves_it_running() {
    Children::new(2).run(|case| {
        let memory = [Memory::Mapped, Memory::Device][case];
        let ((rig, out), flag) = (Rig::capturing(builder().memory(memory)), Flag::new());
        rig.start(1, 1024, &kernel!(hangs::deadlock(flag.address())));
        wait_until("the lines", || {
            rig.logger.sync_timeout(&rig.stream, BRIEF).unwrap_err();
            out.records().len() == DEADLOCK_LINES
        });
        assert_finds_the_deadlock(rig.logger.sync_timeout(&rig.stream, BRIEF));
        flag.raise();
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
        assert_eq!(out.records().len(), DEADLOCK_LINES + 1);
    });
}

/// Streams share a few hardware queues, so work that waits behind a hung kernel can hold up any
/// other stream's, the logger's too.
#[test]
fn copies_queued_behind_hung_kernels_do_not_hold_up_the_report() {
    Children::new(2).run(|case| {
        let ((rig, out), flag) = (Rig::capturing(builder()), Flag::new());
        let streams: Vec<_> = (0..[1, 48][case]).map(|_| new_stream()).collect();
        let mut buffers: Vec<_> = streams
            .iter()
            .map(|_| {
                (
                    DeviceBuffer::from_slice(&[0u32; 1024]).unwrap(),
                    pinned_mut(&[0u32; 1024]),
                )
            })
            .collect();
        for (stream, (device, host)) in streams.iter().zip(&mut buffers) {
            start(
                &rig.module,
                stream,
                1,
                1,
                &kernel!(hangs::wait_for(flag.address())),
            );
            // SAFETY: both buffers outlive the sync of this stream, and nothing else touches them.
            unsafe {
                device.async_copy_to(host, stream).unwrap();
                device.async_copy_from(host, stream).unwrap();
            }
        }
        wait_until("the first line", || !out.text().is_empty());
        eprintln!("timing out");
        let error = rig.logger.sync_timeout(&streams[0], BRIEF).unwrap_err();
        assert_eq!(
            error.fault().map(|fault| fault.kind()),
            Some(FaultKind::Timeout),
            "{error}"
        );
        assert_contains(error, &["1 thread last at kernels/suite/src/hangs.rs"]);
        assert!(
            !out.text().contains("raised"),
            "the report waited for the kernels to give up"
        );
        flag.raise();
        streams
            .iter()
            .for_each(|stream| rig.logger.sync(stream).unwrap());
        assert_eq!(out.text().matches("raised: true").count(), streams.len());
    });
}

#[test]
fn one_stream_syncs_while_another_hangs() {
    isolated(|| {
        let ((rig, out), flag, hung) = (Rig::capturing(builder()), Flag::new(), new_stream());
        // A kernel's first launch loads it, which waits for those that are running.
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
        start(
            &rig.module,
            &hung,
            1,
            1,
            &kernel!(hangs::wait_for(flag.address())),
        );
        wait_until("the hung kernel's line", || {
            out.text().ends_with("waiting\n")
        });
        rig.run(1, 1, &kernel!(lines::hi())).unwrap();
        assert_eq!(out.text(), "hi\nwaiting\nhi\n");
        flag.raise();
        rig.logger.sync(&hung).unwrap();
        assert_eq!(out.text(), "hi\nwaiting\nhi\nraised: true\n");
    });
}

#[test]
fn dropping_the_logger_waits_for_a_hung_kernel_until_its_time_out_and_hangs_none() {
    let outputs = Children::new(2).run(|case| {
        let patient = builder()
            .ring_size(64 << 10)
            .timeout(std::time::Duration::from_secs(5));
        let ((rig, out), flag) = (Rig::capturing(patient), Flag::new());
        rig.run(1, 1, &kernel!(numbered::numbered(0, 0))).unwrap();
        rig.start(1, 1, &kernel!(hangs::wait_for(flag.address())));
        // This one finds the logger gone, and has far more to say than the ring holds.
        rig.start(32, 128, &kernel!(numbered::numbered(0, 1 << 20)));
        wait_until("the line", || !out.text().is_empty());
        if case == 1 {
            rig.logger.sync_timeout(&rig.stream, BRIEF).unwrap_err();
        }
        eprintln!("dropping");
        drop(rig.logger);
        eprintln!("dropped");
        assert_eq!(out.text(), "waiting\n");
        flag.raise();
        rig.stream.synchronize().unwrap();
    });
    assert_contains(
        &outputs[0].stderr,
        &["still running", "1 thread last at", "has stopped waiting"],
    );
    assert!(
        outputs[1].stderr.ends_with("dropping\ndropped\n"),
        "{}",
        outputs[1].stderr
    );
}
