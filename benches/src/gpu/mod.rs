//! The measurements on a GPU.

mod attached;
pub mod card;
mod cpp;
mod floors;
pub mod images;
mod loading;
mod matmul;
mod nbody;
pub mod ours;
mod peers;
mod scale;
mod stdout;
mod timing;

use gprint::Memory;

use crate::child::Measurement;

pub fn measurements() -> Vec<Measurement> {
    let mut all = peers::measurements();
    all.extend([
        Measurement::new("mapped", || ours::every_thread("mapped", Memory::Mapped)),
        Measurement::new("device", || ours::every_thread("device", Memory::Device)),
        Measurement::new("text", || ours::text("text", None)),
        Measurement::new("text-1", || ours::text("text-1", Some(1))),
        Measurement::new("dump", ours::dump),
        Measurement::new("one-line", ours::one_line),
        Measurement::new("off", ours::off),
        Measurement::new("lane", || ours::in_kernel("lane", ours::lane())),
        Measurement::new("sparse", || {
            ours::in_kernel("sparse", ours::few("scale_sparse", 1024))
        }),
        Measurement::new("arguments", || {
            ours::in_kernel("arguments", ours::arguments())
        }),
        Measurement::new("slice", || ours::in_kernel("slice", ours::slice())),
        Measurement::new("matmul-off", matmul::off),
        Measurement::new("matmul-on", matmul::on),
        Measurement::new("guard", || nbody::measure("guard")),
        Measurement::new("assert", || nbody::measure("assert")),
        Measurement::new("index", || nbody::measure("index")),
        Measurement {
            alone: true,
            ..Measurement::new("load", loading::measure)
        },
    ]);
    all.extend(cpp::measurements());
    all
}
