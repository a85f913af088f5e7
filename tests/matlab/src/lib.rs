//! Runs recorded MATLAB outputs through `gdisp!` and `gfprintf!` on the emulator.
//!
//! `GPRINT_MATLAB_CASES` names the folder of `matlab_disp.jsonl` and `matlab_fprintf.jsonl`, when
//! this package is built. The rules themselves are tested in `host/tests/arrays`.
#![cfg(test)]

/// A name, the terminal's width, MATLAB's text, and the kernel.
type Case = (&'static str, u16, &'static str, fn());

const CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[test]
#[cfg_attr(
    not(has_cases),
    ignore = "skipped: GPRINT_MATLAB_CASES names no folder of cases"
)]
fn every_case_prints_as_matlab_does() {
    let (mut passed, mut failed) = (0, 0);
    for &(name, columns, expected, kernel) in CASES {
        // SAFETY: this is the program's only test, and no emulation is running.
        unsafe { std::env::set_var("COLUMNS", columns.to_string()) };
        // SAFETY: the kernel only logs constants.
        let records = unsafe { gprint::emulator::capture(1, 1, kernel) }
            .unwrap()
            .records();
        let printed: String = records.iter().map(ToString::to_string).collect();
        if printed == expected {
            passed += 1;
        } else {
            failed += 1;
            println!("{name}:\n  MATLAB {expected:?}\n  gprint {printed:?}");
        }
    }
    println!("{passed} cases passed, {failed} failed");
    assert!(failed == 0 && passed > 0);
}
