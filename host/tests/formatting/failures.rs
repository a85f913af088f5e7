//! `gpanic!` and the debug asserts.

use gprint::emulator::capture;
use gprint::{Error, Fault, FaultKind};
use gprint_device::{gdebug_assert, gdebug_assert_eq, gdebug_assert_ne, gpanic};

fn fault(kernel: impl Fn()) -> Option<Fault> {
    // SAFETY: a single thread has nothing to race with.
    match unsafe { capture(1, 1, kernel) }.err()?.error() {
        Error::Fault(fault) => Some(fault.clone()),
        other => panic!("{other}"),
    }
}

#[test]
fn gpanic_is_a_panic_at_its_own_line() {
    let (name, line) = ("a.rs", line!());
    let found = fault(|| _ = name.find('z').unwrap_or_else(|| gpanic!("{name}:{}", 7)));
    let found = found.unwrap();
    let failure = &found.failures()[0];
    assert_eq!(found.kind(), FaultKind::Panic);
    assert_eq!((failure.file(), failure.line()), (file!(), line + 1));
    assert_eq!(failure.record().to_string(), "a.rs:7");
    let bare = fault(|| gpanic!()).unwrap().to_string();
    assert!(bare.contains("panicked: explicit panic"), "{bare}");
}

#[test]
fn debug_asserts_fail_where_those_of_std_do() {
    let n = 2;
    let cases: [(&dyn Fn(), &str); 3] = [
        (
            &|| gdebug_assert!(n < 2, "at {n}"),
            "assertion `n < 2` failed: at 2",
        ),
        (
            &|| gdebug_assert_eq!(n, 3),
            "assertion `n == 3` failed\n  left: 2\n right: 3",
        ),
        (
            &|| gdebug_assert_ne!(n, 2,),
            "assertion `n != 2` failed\n  left: 2\n right: 2",
        ),
    ];
    for (kernel, report) in cases {
        let found = fault(kernel).map(|fault| fault.failures()[0].record().to_string());
        assert_eq!(found.as_deref(), cfg!(debug_assertions).then_some(report));
    }
    assert!(fault(|| gdebug_assert_eq!(n, 2)).is_none());
}
