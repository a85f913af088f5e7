//! Programs that end untidily, and must hear of every line and failure all the same.

use gprint::{FaultKind, LossCause};
use gprint_device::{gassert_eq, gprint};

use super::*;

#[test]
fn a_failed_assert_is_reported_though_its_context_went_first() {
    let stderr = stderr_of(&[], || {
        for memory in PLACEMENTS {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("run.gplog");
            let rig = Rig::new(builder().memory(memory).dump(&path));
            rig.start(1, 1, || {
                gprintln!("before");
                gassert_eq!(thread::index_1d(), 7);
            });
            rig.stream.synchronize().unwrap_err();
            drop((rig.stream, rig.module, rig.context));
            drop(rig.logger);
            assert_eq!(faults(&rig.out)[0].kind(), FaultKind::Assert);
            let entries = dumped(path);
            assert_contains(entries.last().unwrap(), "right: 7");
            match memory {
                Memory::Mapped => assert_eq!(entries[0], "before"),
                _ => assert_contains(&entries[0], "in device memory"),
            }
        }
    });
    assert_eq!(stderr.matches("a kernel failed an assertion").count(), 2);
}

#[test]
fn a_device_ring_that_dies_unread_is_reported_and_a_read_one_is_not() {
    for synced in [false, true] {
        let rig = Rig::new(builder().memory(Memory::Device));
        rig.run(1, 1, hi).unwrap();
        rig.start(1, 3, hi);
        if synced {
            rig.sync().unwrap();
        }
        drop((rig.stream, rig.module, rig.context));
        rig.logger.close().unwrap();
        let losses = rig.out.losses();
        let causes = Vec::from_iter(losses.iter().map(Loss::cause));
        assert_eq!(
            causes,
            Vec::from_iter((!synced).then_some(LossCause::DeviceRingLost))
        );
    }
}

#[test]
fn a_writer_that_trips_the_wire_after_its_record_was_read_is_no_sure_loss() {
    for overflow in [gprint::Overflow::Wait, gprint::Overflow::KeepLast] {
        let rig = Rig::new(builder().memory(Memory::Device).overflow(overflow));
        let wire = rig.cursor();
        rig.run(1, 1, hi).unwrap();
        let tripped = rig.mailbox(gprint_wire::ring::mailbox::TRIPPED);
        rig.gpu.set_word(tripped, wire);
        drop((rig.stream, rig.module, rig.context));
        rig.logger.close().unwrap();
        let losses = rig.out.losses();
        let losses = Vec::from_iter(losses.iter().map(|loss| (loss.cause(), loss.count())));
        assert_eq!(losses, [(LossCause::DeviceRingLost, 0)]);
    }
}

#[test]
fn close_ends_a_logger_that_is_never_dropped_and_returns_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gplog");
    let rig = Rig::new(builder().dump(&path));
    let logger: &'static Logger = Box::leak(Box::new(rig.logger));
    rig.stream.launch(&rig.module, 1, 1, || gassert_eq!(1, 2));
    assert_eq!(fault_of(logger.close()).kind(), FaultKind::Assert);
    assert_eq!(dumped(path).len(), 1, "the dump should not be cut off");
    logger.close().unwrap();
    assert!(matches!(logger.flush(), Err(Error::Closed)));
    assert!(matches!(rig.module.attach(logger), Err(Error::Closed)));
    // SAFETY: the kernel touches no memory.
    let emulated = unsafe { logger.emulate(1, 1, hi) };
    assert!(matches!(emulated, Err(Error::Closed)));
}

#[test]
fn a_forked_child_drops_the_logger_in_silence_and_leaves_it_to_the_parent() {
    let stderr = stderr_of(&[], || {
        let rig = Rig::new(builder());
        rig.run(1, 1, hi).unwrap();
        let mut status = -1;
        // SAFETY: the child only uses the logger, which is what is tested, and then exits.
        unsafe {
            match libc::fork() {
                0 => {
                    let is_refused = matches!(rig.logger.flush(), Err(Error::Forked));
                    drop(rig.logger);
                    libc::_exit((!is_refused).into());
                }
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        assert_eq!(status, 0);
        rig.run(1, 1, hi).unwrap();
        assert_eq!(rig.out.text(), "hi\nhi\n");
    });
    assert_eq!(stderr, "");
}

/// Logs `a`, and `b` with its newline once the flag that it gives is raised.
fn start_line(stream: &Stream, module: &Module) -> Flag {
    let (flag, has_begun) = (Flag::default(), Flag::default());
    let flags = (flag.clone(), has_begun.clone());
    stream.launch(module, 1, 1, move || {
        gprint!("a");
        flags.1.raise();
        flags.0.wait();
        gprintln!("b");
    });
    has_begun.wait();
    flag
}

#[test]
fn a_line_stays_whole_across_the_sync_of_another_gpu_or_stream() {
    for is_same_context in [false, true] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let rig = Rig::new(builder().writer(file.reopen().unwrap()));
        let gpu = Gpu::new();
        let context = gpu.context();
        let module = context.module();
        module.attach(&rig.logger).unwrap();
        let (stream, module) = match is_same_context {
            true => (rig.context.stream(), &rig.module),
            false => (context.stream(), &module),
        };
        let flag = start_line(&stream, module);
        wait_until("the piece", || rig.out.records().len() == 1);
        // Within a context the piece comes out at the first sync, so only one line can pass it.
        let others = if is_same_context { 1 } else { 3 };
        (0..others).for_each(|_| rig.run(1, 1, hi).unwrap());
        flag.raise();
        rig.logger.sync(&stream).unwrap();
        let expected = "hi\n".repeat(others) + "ab\n";
        assert_eq!(rig.out.text(), expected);
        assert_eq!(std::fs::read_to_string(file).unwrap(), expected);
    }
}

#[test]
fn a_record_that_a_flush_passed_over_is_counted_after_a_crash() {
    let rig = Rig::new(builder().overflow(gprint::Overflow::KeepLast));
    let (is_inside, may_go_on) = (Flag::default(), Flag::default());
    let flags = (is_inside.clone(), may_go_on.clone());
    rig.start(1, 1, move || {
        // The host's copy of the count moves at 1, 2 and 4, and so misses the third record.
        (0..2).for_each(|_| hi());
        let flags = flags.clone();
        crate::fake::kernel::interrupt_next_call(move || {
            flags.0.raise();
            flags.1.wait();
        });
        hi();
        gassert_eq!(1, 2);
    });
    is_inside.wait();
    rig.logger.flush().unwrap();
    may_go_on.raise();
    fault_of(rig.sync());
    assert_eq!((rig.out.records().len(), lost(&rig.out)), (2, 1));
}

#[test]
fn records_that_a_crash_takes_with_a_device_ring_are_not_called_overwritten() {
    let options = builder().memory(Memory::Device);
    let rig = Rig::new(options.overflow(gprint::Overflow::KeepLast));
    fault_of(rig.run(1, 1, || {
        (0..4).for_each(|_| hi());
        gassert_eq!(1, 2);
    }));
    let losses = Vec::from_iter(
        rig.out
            .losses()
            .iter()
            .map(|loss| (loss.cause(), loss.count())),
    );
    assert_eq!(losses, [(gprint::LossCause::DeviceRingLost, 4)]);
}

#[test]
fn a_ring_that_has_lost_records_says_that_its_last_count_went_with_the_context() {
    let rig = Rig::new(builder().memory(Memory::Device).ring_size(SMALLEST_RING));
    rig.run(2, 1000, numbered).unwrap();
    let Rig {
        logger,
        out,
        stream,
        module,
        context,
        gpu: _gpu,
    } = rig;
    out.clear();
    drop((stream, module, context));
    drop(logger);
    let losses = out.losses();
    assert!(matches!(&losses[..], [loss] if (loss.count(), loss.is_exact()) == (0, false)));
    assert_contains(
        &losses[0],
        "records may have been lost that could not be counted",
    );
}
