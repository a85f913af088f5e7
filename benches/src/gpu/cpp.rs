//! The rates of the C++ kernels, beside their Rust twins'.

use anyhow::Result;
use gprint::Memory;

use super::attached::Attached;
use super::images;
use super::ours::{self, Work};
use super::scale::{Scale, THREADS, all_printed};
use crate::child::{Measurement, sample};
use crate::work::rate;

pub fn measurements() -> [Measurement; 5] {
    fn every_thread() -> Work {
        Work {
            kernel: "scale_print",
            threads: THREADS,
            expected: all_printed(),
        }
    }
    let rates = |row, memory, work: fn() -> Work| {
        Measurement::new(row, move || beside_rust(row, memory, &work()))
    };
    [
        rates("cpp-mapped", Memory::Mapped, every_thread),
        rates("cpp-device", Memory::Device, every_thread),
        rates("cpp-lane", Memory::Mapped, ours::lane),
        rates("cpp-arguments", Memory::Mapped, ours::arguments),
        rates("cpp-slice", Memory::Mapped, ours::slice),
    ]
}

/// The two take turns, and write to one ring.
fn beside_rust(row: &str, memory: Memory, work: &Work) -> Result<()> {
    const PAIRS: usize = 9;
    let (mut scale, (ours, text)) = (Scale::new(work.threads)?, Attached::digested(memory)?);
    let cpp = ours.logger.load_ptx(images::CPP_SCALE, &[])?;
    let (rust, cpp) = (
        ours.module.get_function(work.kernel)?,
        cpp.get_function(work.kernel)?,
    );
    let time = |scale: &Scale, kernel| {
        ours.time(&scale.stream, (&text, work.expected), || {
            scale.launch(kernel)
        })
    };
    // The first launches load the kernels.
    for kernel in [&rust, &cpp] {
        time(&scale, kernel)?;
        scale.check_result()?;
    }
    for _ in 0..PAIRS {
        let (in_rust, in_cpp) = (time(&scale, &rust)?, time(&scale, &cpp)?);
        sample(row, rate(work.expected.lines, in_cpp));
        sample(&format!("{row}-share"), 100.0 * in_rust / in_cpp);
    }
    Ok(())
}
