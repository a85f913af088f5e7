//! With the feature `cuda-oxide`, kernels still run on a CPU. `cargo xtask test unit` runs this with it.

use gprint_device::{gassert, gbreak, gindex, gprintln};

fn checked(x: &[u32]) {
    gbreak!();
    gprintln!("{} {:?}", "größe", &gindex!(x, 1..));
    gassert!(x.len() > 1, "{} is too few", x.len());
}
const ASSERT_LINE: u32 = line!() - 2;

#[test]
#[ignore = "needs the feature gprint-device/cuda-oxide"]
fn the_emulator_runs_a_kernel() {
    // SAFETY: the kernel only reads.
    let run = |x: &[u32]| unsafe { gprint::emulator::capture(1, 2, || checked(x)) };
    assert_eq!(run(&[1, 2]).unwrap().text(), "größe [2]\n".repeat(2));
    assert!(run(&[1]).unwrap_err().to_string().contains("1 is too few"));
}

#[test]
#[ignore = "needs the feature gprint-device/cuda-oxide"]
fn a_plain_call_panics_with_its_line() {
    let panic = std::panic::catch_unwind(|| checked(&[1])).unwrap_err();
    let expected = format!(
        "{}:{ASSERT_LINE}: assertion `x.len() > 1` failed: 1 is too few",
        file!()
    );
    assert_eq!(panic.downcast_ref(), Some(&expected));
}
