//! A module that is attached without its image, and so has to describe its own calls.

use gprint_device::gassert;

use super::*;
use crate::fake::Code;
use crate::fake::kernel::crash;

fn rig(builder: Builder) -> Rig {
    let rig = Rig::unattached(builder);
    // SAFETY: the module is loaded.
    unsafe { rig.logger.attach_raw(rig.module.raw(), []) }.unwrap();
    rig
}

const FIRST_LINE: u32 = line!() + 2;
fn two_calls() {
    gprintln!("first");
    gprintln!("second");
}

#[test]
fn its_lines_arrive_from_many_blocks_at_once() {
    for memory in PLACEMENTS {
        let rig = rig(builder().memory(memory));
        rig.run(16, 4, numbered).unwrap();
        assert_eq!(numbers(&rig.out), Vec::from_iter(0..64));
    }
}

#[test]
fn its_last_line_and_its_failed_assert_are_read_after_a_crash() {
    let crashing = rig(builder());
    fault_of(crashing.run(1, 1, || {
        gprintln!("last {}", "words");
        crash(Code::ILLEGAL_ADDRESS)
    }));
    assert_eq!(crashing.out.text(), "last words\n");

    let failing = rig(builder().memory(Memory::Device));
    let fault = fault_of(failing.run(1, 1, || gassert!(false, "{:?}", [7u64; 100])));
    assert_contains(fault, &format!("{:?}", [7; 100]));
}

#[test]
fn the_sites_filter_and_the_limit_tell_its_calls_apart() {
    let sites = format!("no_image.rs:{FIRST_LINE}");
    let picked = rig(builder().sites(sites.parse().unwrap()));
    picked.run(1, 2, two_calls).unwrap();
    assert_eq!(picked.out.text(), "first\nfirst\n");
    picked.logger.set_sites(Default::default()).unwrap();
    picked.run(1, 1, two_calls).unwrap();
    assert_eq!(picked.out.text(), "first\nfirst\nfirst\nsecond\n");

    let limited = rig(builder().limit(1));
    limited.run(1, 3, two_calls).unwrap();
    assert_eq!(limited.out.text(), "first\nsecond\n");
    assert_eq!(lost(&limited.out), 4);
    assert_contains(&limited.out.losses()[0], &sites);
}

#[test]
fn a_filter_that_hides_all_its_calls_says_so() {
    let stderr = stderr_of(&[], || {
        let rig = rig(builder().sites("elsewhere.rs".parse().unwrap()));
        rig.run(1, 1, hi).unwrap();
        assert_eq!(rig.out.text(), "");
    });
    assert_contains(stderr, "GPRINT_SITES");
}

#[test]
fn one_in_rust_gets_the_stack_for_formatting() {
    for (other, raises) in [(c"GPRINT_SAID", 1), (c"of_cpp", 0)] {
        let rig = Rig::unattached(builder());
        let module = rig
            .context
            .module_with(&[(gprint_wire::ring::HANDLE_SYMBOL, 24), (other, 16)]);
        // SAFETY: the module is loaded.
        unsafe { rig.logger.attach_raw(module.raw(), []) }.unwrap();
        assert_eq!(rig.gpu.calls("cuCtxSetLimit"), raises);
        rig.logger.close().unwrap();
    }
}

#[test]
fn one_from_another_release_is_refused() {
    let rig = Rig::unattached(builder());
    let old = rig.context.module_with(&[(c"GPRINT_HANDLE_V2", 24)]);
    // SAFETY: the module is loaded.
    let outcome = unsafe { rig.logger.attach_raw(old.raw(), []) };
    assert!(matches!(outcome, Err(Error::RingVersion { found: 2, .. })));
}
