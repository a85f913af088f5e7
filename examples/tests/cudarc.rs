//! The cudarc example prints what the demo prints, or says that there is no driver.
#![cfg(feature = "cudarc")]

use std::process::Command;

#[test]
fn prints_the_demos_lines_or_says_that_it_has_no_driver() {
    let output = Command::new(env!("CARGO_BIN_EXE_cudarc"))
        .env("COLUMNS", "80")
        .output()
        .unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    // SAFETY: the library that it loads is NVIDIA's driver.
    if unsafe { cudarc::driver::sys::is_culib_present() } {
        assert!(output.status.success(), "{stderr}");
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            concat!(include_str!("demo.txt"), "x runs from 0.5 to 42.125\n")
        );
    } else {
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert!(stderr.contains("error: no CUDA driver"), "{stderr}");
    }
}
