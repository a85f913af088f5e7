//! The table's rows with their targets.

/// It holds for the median, or with a peer for the ratio of the medians.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Below(f64),
}

pub struct Row {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    /// The measurement that gives its samples.
    pub source: &'static str,
    /// The row that it is compared with.
    pub peer: Option<&'static str>,
    pub target: Option<Target>,
}

const fn row(name: &'static str, unit: &'static str, label: &'static str) -> Row {
    Row {
        name,
        label,
        unit,
        source: name,
        peer: None,
        target: None,
    }
}

impl Row {
    const fn by(self, source: &'static str) -> Self {
        Self { source, ..self }
    }

    const fn beside(self, peer: &'static str) -> Self {
        Self {
            peer: Some(peer),
            ..self
        }
    }

    const fn target(self, target: Target) -> Self {
        Self {
            target: Some(target),
            ..self
        }
    }
}

const RECORDS: &str = "M records/s";
const LINES: &str = "M lines/s";

#[rustfmt::skip]
pub const ROWS: &[Row] = {
    use Target::{AtLeast, AtMost, Below};
    &[
        row("printf", RECORDS, "In the kernel: CUDA printf"),
        row("stand-in", RECORDS, "In the kernel: `core::fmt` and `vprintf`, a stand-in for `cuda_std::println!`").beside("printf"),
        row("mapped", RECORDS, "In the kernel: gprint, mapped ring").beside("printf").target(AtLeast(1000.0)),
        row("floor-mapped", RECORDS, "In the kernel: the floor, plain stores to mapped memory").by("mapped").beside("printf"),
        row("mapped-share", "%", "The mapped ring's rate, as a share of its floor's").by("mapped"),
        row("device", RECORDS, "In the kernel: gprint, `Memory::Device`").beside("printf").target(AtLeast(8000.0)),
        row("floor-device", RECORDS, "In the kernel: the floor, plain stores to device memory").by("device").beside("printf"),
        row("device-share", "%", "The device ring's rate, as a share of its floor's").by("device"),
        row("printf-text", LINES, "Launch to text: CUDA printf").by("printf"),
        row("stand-in-text", LINES, "Launch to text: the stand-in").by("stand-in").beside("printf-text"),
        row("text", LINES, "Launch to text: gprint").beside("printf-text").target(AtLeast(100.0)),
        row("text-1", LINES, "Launch to text: gprint, one formatting thread").beside("printf-text").target(AtLeast(10.0)),
        row("dump", RECORDS, "2^30 records through the default ring to a dump").target(AtLeast(500.0)),
        row("bare-launch", "µs", "Launch and sync with no log call").by("one-line"),
        row("printf-one-line", "µs", "What one line adds to that: CUDA printf"),
        row("one-line", "µs", "What one line adds to that: gprint").beside("printf-one-line").target(AtMost(0.25)),
        row("no-line", "µs", "What gprint's `sync` adds when nothing was logged").by("one-line"),
        row("off", "%", "Time added by a call that is switched off at run time").target(AtMost(1.0)),
        row("printf-registers", "registers", "The kernel with CUDA printf").by("resources"),
        row("registers", "registers", "The kernel with gprint").by("resources").beside("printf-registers").target(AtMost(1.0)),
        row("stack", "bytes", "Its stack").by("resources").target(AtMost(0.0)),
        row("ring-bytes", "bytes", "Ring space for a record, in full warps").target(AtMost(10.0)),
        row("idle", "% of a core", "An idle logger").target(Below(1.0)),
        row("lane", RECORDS, "In the kernel: one lane of each warp logs"),
        row("sparse", RECORDS, "In the kernel: one thread in 1,024 logs"),
        row("arguments", RECORDS, "In the kernel: 16 arguments"),
        row("slice", RECORDS, "In the kernel: a slice of 64 floats"),
        row("matmul-off", "%", "Tiled matrix product: time added by a call in the inner loop, off"),
        row("matmul-on", RECORDS, "Tiled matrix product: that call on"),
        row("matmul-slowdown", "× the time", "Tiled matrix product: that call on, against no call").by("matmul-on"),
        row("new", "µs", "`Logger::new`"),
        row("emulator", "M threads/s", "The emulator, with a line of text from every thread"),
        row("reduction", "M threads/s", "The emulator, on a sum by shuffles, shared memory and an atomic"),
    ]
};
