//! Kernels that hang.

use gprint::{FaultKind, Overflow};

use super::*;

#[test]
fn a_time_out_reports_where_the_kernel_is_and_leaves_it_running() {
    for memory in PLACEMENTS {
        for overflow in [Overflow::Wait, Overflow::KeepFirst, Overflow::KeepLast] {
            let rig = Rig::new(builder().memory(memory).overflow(overflow));
            let flag = rig.hang(&rig.stream);
            let fault = fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF));
            assert_eq!(fault.kind(), FaultKind::Timeout);
            assert_eq!(fault.whereabouts()[0].site().format(), "waiting");
            assert_eq!(
                (rig.out.text(), faults(&rig.out).len()),
                ("waiting\n".into(), 1)
            );
            flag.raise();
            rig.logger.sync_timeout(&rig.stream, AGES).unwrap();
            assert_eq!(
                (rig.out.text(), lost(&rig.out)),
                ("waiting\nraised\n".into(), 0)
            );
        }
    }
}

#[test]
fn the_report_warns_if_a_flush_has_parted_the_launch() {
    const WARNING: &str = "only the threads that logged afterwards are counted";
    let rig = Rig::new(builder());
    let (flushed, released) = (Flag::default(), Flag::default());
    let flags = (flushed.clone(), released.clone());
    rig.start(1, 1, move || {
        gprintln!("before");
        flags.0.wait();
        gprintln!("after");
        flags.1.wait();
    });
    let report = || fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF)).to_string();
    wait_until("the first line", || rig.out.text() == "before\n");
    assert!(!report().contains(WARNING));
    rig.logger.flush().unwrap();
    flushed.raise();
    wait_until("the second line", || rig.out.text() == "before\nafter\n");
    assert_contains(report(), WARNING);
    released.raise();
    rig.sync().unwrap();

    let flag = rig.hang(&rig.stream);
    assert!(!report().contains(WARNING));
    flag.raise();
}

#[test]
fn a_hung_kernels_line_comes_without_any_call() {
    let rig = Rig::new(builder());
    let flag = rig.hang(&rig.stream);
    wait_until("the line", || rig.out.text() == "waiting\n");
    flag.raise();
}

#[test]
fn the_variable_sets_a_time_out_whose_report_goes_to_stderr() {
    let stderr = stderr_of(&[("GPRINT_TIMEOUT", "20ms")], || {
        let rig = Rig::new(Logger::builder());
        let flag = rig.hang(&rig.stream);
        assert_eq!(fault_of(rig.sync()).kind(), FaultKind::Timeout);
        flag.raise();
        rig.stream.synchronize().unwrap();
    });
    assert_contains(&stderr, "a kernel was still running after 20ms");
    assert_contains(&stderr, "1 thread last at");
}

#[test]
fn a_copy_behind_the_hung_kernel_does_not_hold_up_the_report() {
    for (memory, text) in PLACEMENTS.into_iter().zip(["waiting\n", ""]) {
        let rig = Rig::new(builder().memory(memory));
        let flag = rig.hang(&rig.stream);
        rig.stream.start_copy().unwrap();
        let fault = fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF));
        assert_eq!(
            (fault.kind(), rig.out.text()),
            (FaultKind::Timeout, text.into())
        );
        flag.raise();
        rig.sync().unwrap();
        assert_eq!(rig.out.text(), "waiting\nraised\n");
    }
}

#[test]
fn a_time_out_holds_in_a_context_without_a_ring() {
    let rig = Rig::unattached(builder());
    let flag = rig.hang(&rig.stream);
    let fault = fault_of(rig.logger.sync_timeout(&rig.stream, BRIEF));
    assert_eq!(fault.kind(), FaultKind::Timeout);
    flag.raise();
    rig.stream.synchronize().unwrap();
}
