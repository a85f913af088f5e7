//! The measurements on a GPU.

mod attached;
pub mod card;
mod floors;
pub mod images;
mod loading;
mod matmul;
mod nbody;
mod ordinary;
pub mod ours;
mod peers;
mod scale;
mod stdout;
mod timing;

use gprint::Memory;

use crate::child::Measurement;

pub fn measurements() -> Vec<Measurement> {
    let rate = |row, cpp, memory, work: fn() -> ours::Work| {
        Measurement::new(row, move || ours::in_kernel(row, cpp, memory, work()))
    };
    let cpp = Some(images::CPP_SCALE);
    let mut all = peers::measurements();
    all.extend([
        Measurement::new("mapped", || ours::every_thread("mapped", Memory::Mapped)),
        Measurement::new("device", || ours::every_thread("device", Memory::Device)),
        Measurement::new("text", || ours::text("text", None)),
        Measurement::new("text-1", || ours::text("text-1", Some(1))),
        Measurement::new("dump", ours::dump),
        Measurement::new("one-line", ours::one_line),
        Measurement::new("ordinary", ordinary::measure),
        rate("lane", None, Memory::Mapped, ours::lane),
        rate("sparse", None, Memory::Mapped, ours::sparse),
        rate("arguments", None, Memory::Mapped, ours::arguments),
        rate("slice", None, Memory::Mapped, ours::slice),
        rate("cpp-mapped", cpp, Memory::Mapped, ours::all),
        rate("cpp-device", cpp, Memory::Device, ours::all),
        rate("cpp-lane", cpp, Memory::Mapped, ours::lane),
        rate("cpp-arguments", cpp, Memory::Mapped, ours::arguments),
        rate("cpp-slice", cpp, Memory::Mapped, ours::slice),
        Measurement::new("matmul-off", matmul::off),
        Measurement::new("guard", || nbody::measure("guard")),
        Measurement::new("assert", || nbody::measure("assert")),
        Measurement::new("index", || nbody::measure("index")),
        Measurement {
            alone: true,
            ..Measurement::new("load", loading::measure)
        },
    ]);
    all
}
