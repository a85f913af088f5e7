//! The table's rows.

pub struct Row {
    pub name: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    /// The measurement that gives its samples.
    pub source: &'static str,
    /// The row that it is compared with.
    pub peer: Option<&'static str>,
}

const fn row(name: &'static str, unit: &'static str, label: &'static str) -> Row {
    Row {
        name,
        label,
        unit,
        source: name,
        peer: None,
    }
}

impl Row {
    /// How `value` compares with the peer's, in [`Row::unit_against`].
    pub fn against(&self, value: f64, peer: f64) -> f64 {
        if self.unit == "%" {
            value - peer
        } else {
            value / peer
        }
    }

    pub fn unit_against(&self) -> &'static str {
        if self.unit == "%" { "points" } else { "×" }
    }

    const fn by(self, source: &'static str) -> Self {
        Self { source, ..self }
    }

    const fn beside(self, peer: &'static str) -> Self {
        Self {
            peer: Some(peer),
            ..self
        }
    }
}

const RECORDS: &str = "M records/s";
const LINES: &str = "M lines/s";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("printf", RECORDS, "In the kernel: CUDA printf"),
    row("mapped", RECORDS, "In the kernel: gprint, mapped ring").beside("printf"),
    row("floor-mapped", RECORDS, "In the kernel: the floor, plain stores to mapped memory").by("mapped").beside("printf"),
    row("mapped-share", "%", "The mapped ring's rate, as a share of its floor's").by("mapped"),
    row("device", RECORDS, "In the kernel: gprint, `Memory::Device`").beside("printf"),
    row("floor-device", RECORDS, "In the kernel: the floor, plain stores to device memory").by("device").beside("printf"),
    row("device-share", "%", "The device ring's rate, as a share of its floor's").by("device"),
    row("printf-text", LINES, "Launch to text: CUDA printf").by("printf"),
    row("text", LINES, "Launch to text: gprint").beside("printf-text"),
    row("text-1", LINES, "Launch to text: gprint, one formatting thread").beside("printf-text"),
    row("dump", RECORDS, "2^30 records through the default ring to a dump"),
    row("dump-share", "%", "That rate, as a share of the mapped ring's floor").by("dump"),
    row("bare-launch", "µs", "Launch and sync with no log call").by("one-line"),
    row("printf-one-line", "µs", "What one line adds to that: CUDA printf"),
    row("one-line", "µs", "What one line adds to that: gprint").beside("printf-one-line"),
    row("no-line", "µs", "What gprint's `sync` adds when nothing was logged").by("one-line"),
    row("own-wait", "µs", "C++: what gprint adds to a launch and the program's own sync, with no line").by("one-line"),
    row("naming", "µs", "What naming its kernel adds to a launch and sync").by("one-line"),
    row("printf-ordinary", "%", "Eight ordinary kernels: time added by three printfs behind a flag, geometric mean").by("ordinary"),
    row("ordinary", "%", "Eight ordinary kernels: the same with `gdebug!`, switched off").beside("printf-ordinary"),
    row("cpp-ordinary", "%", "Eight ordinary kernels: the same with C++'s `GDEBUG`").by("ordinary").beside("printf-ordinary"),
    row("printf-registers", "registers", "The kernel with CUDA printf").by("resources"),
    row("registers", "registers", "The kernel with gprint").by("resources"),
    row("string-registers", "registers", "The kernel with a string in the call").by("resources"),
    row("slice-registers", "registers", "The kernel with a slice in the call").by("resources"),
    row("printf-load", "ms", "First load of a kernel with 100 calls: CUDA printf").by("load"),
    row("load", "ms", "First load of a kernel with 100 calls: gprint").beside("printf-load"),
    row("printf-cubin", "KB", "Its cubin: CUDA printf").by("load"),
    row("cubin", "KB", "Its cubin: gprint").by("load").beside("printf-cubin"),
    row("ring-bytes", "bytes", "Ring space for a record, in full warps"),
    row("idle", "% of a core", "An idle logger"),
    row("printf-lane", RECORDS, "In the kernel, one lane of each warp: CUDA printf"),
    row("lane", RECORDS, "In the kernel, one lane of each warp: gprint").beside("printf-lane"),
    row("sparse", RECORDS, "In the kernel: one thread in 1,024 logs"),
    row("arguments", RECORDS, "In the kernel: 16 arguments"),
    row("slice", RECORDS, "In the kernel: a slice of 64 floats"),
    row("printf-matmul-off", "%", "Tiled matrix product: time added by printf behind a flag in the inner loop").by("matmul-off"),
    row("matmul-off", "%", "Tiled matrix product: time added by a `gdebug!` there, switched off"),
    row("matmul-helper", "%", "Tiled matrix product: the same, with the call in a function that the loop calls").by("matmul-off"),
    row("cuda-guard", "%", "N-body: time added by `if (!isfinite(f)) printf(..)` in the inner loop").by("guard"),
    row("guard", "%", "N-body: the same with `gwarn!`").beside("cuda-guard"),
    row("cuda-assert", "%", "N-body: time added by `assert(isfinite(f))`").by("assert"),
    row("assert", "%", "N-body: the same with `gassert!`").beside("cuda-assert"),
    row("cuda-index", "%", "N-body: time added by `assert(j < count)`").by("index"),
    row("index", "%", "N-body: the same with `gindex!`").beside("cuda-index"),
    row("cpp-mapped", RECORDS, "C++, in the kernel: mapped ring").beside("printf"),
    row("cpp-device", RECORDS, "C++, in the kernel: `Memory::Device`").beside("printf"),
    row("cpp-lane", RECORDS, "C++, in the kernel: one lane of each warp").beside("printf-lane"),
    row("cpp-arguments", RECORDS, "C++, in the kernel: 16 arguments"),
    row("cpp-slice", RECORDS, "C++, in the kernel: a span of 64 floats"),
    row("cpp-registers", "registers", "C++: the kernel with `GPRINTF`").by("resources"),
    row("cpp-string-registers", "registers", "C++: the kernel with a string in the call").by("resources"),
    row("cpp-matmul-off", "%", "C++: time added by a `GDEBUG` in the product's inner loop, switched off").by("matmul-off").beside("printf-matmul-off"),
    row("cpp-guard", "%", "C++: time added to the n-body by the guarded `GWARN`").by("guard").beside("cuda-guard"),
    row("cpp-assert", "%", "C++: time added to the n-body by `GASSERT(isfinite(f))`").by("assert").beside("cuda-assert"),
    row("cpp-index", "%", "C++: time added to the n-body by `GASSERT(j < count)`").by("index").beside("cuda-index"),
    row("printf-compile", "s", "nvcc on a kernel with 100 calls: CUDA printf").by("cpp-compile"),
    row("cpp-compile", "s", "nvcc on a kernel with 100 calls: `GPRINTF`").beside("printf-compile"),
    row("printf-nvrtc", "ms", "NVRTC on a kernel with one call: CUDA printf").by("nvrtc"),
    row("nvrtc", "ms", "NVRTC on a kernel with one call: `GPRINTF`").beside("printf-nvrtc"),
    row("cpp-load", "ms", "C++: first load of the kernel with 100 calls").by("load").beside("printf-load"),
    row("cpp-cubin", "KB", "C++: its cubin").by("load").beside("printf-cubin"),
    row("new", "µs", "`Logger::new`"),
    row("emulator", "M threads/s", "The emulator, with a line of text from every thread"),
    row("reduction", "M threads/s", "The emulator, on a sum by shuffles, shared memory and an atomic"),
    row("stats", "× md5sum", "The viewer, CPU time on 10^7 records: `stats`").by("viewer"),
    row("stats-wall", "%", "Its wall time, as a share of that").by("viewer"),
    row("show", "× md5sum", "The viewer, CPU time on 10^7 records: `show`").by("viewer"),
    row("show-wall", "%", "Its wall time, as a share of that").by("viewer"),
    row("parquet", "× md5sum", "The viewer, CPU time on 10^7 records: Parquet").by("viewer"),
    row("parquet-wall", "%", "Its wall time, as a share of that").by("viewer"),
    row("diff", "× md5sum", "The viewer, CPU time on 10^7 records: `diff`").by("viewer"),
    row("diff-wall", "%", "Its wall time, as a share of that").by("viewer"),
    row("viewer-memory", "MiB", "The most memory that one of those four takes on 10^8 records"),
];
