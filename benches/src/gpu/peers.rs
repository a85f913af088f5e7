//! CUDA's printf.

use anyhow::Result;
use cust::context::{CurrentContext, ResourceLimit};
use cust::function::FunctionAttribute::NumRegisters;
use cust::module::Module;

use super::card::open;
use super::images;
use super::scale::Scale;
use super::stdout;
use super::timing::Span;
use crate::child::{Measurement, sample};
use crate::work::{printed, rate, repeat};

struct Peer {
    row: &'static str,
    kernel: &'static str,
    /// One thread in this many prints.
    step: u32,
}

const PRINTF: Peer = Peer {
    row: "printf",
    kernel: "scale_print",
    step: 1,
};

const PRINTF_LANE: Peer = Peer {
    row: "printf-lane",
    kernel: "scale_lane",
    step: 32,
};

/// Each with the log2 of its lines, and its FIFO in MiB. printf is slower with a larger FIFO, and
/// with one that overflows it loses lines and crawls.
const SETTINGS: [(&Peer, u32, usize); 4] = [
    (&PRINTF, 14, 8),
    (&PRINTF, 16, 32),
    (&PRINTF, 18, 128),
    (&PRINTF_LANE, 14, 8),
];

/// The FIFO's size is fixed once a module that prints is in use, so each has its own process.
pub fn measurements() -> Vec<Measurement> {
    let rates = SETTINGS.map(|(peer, lines, fifo)| Measurement {
        setting: format!("2^{lines} lines, {fifo} MiB FIFO"),
        ..Measurement::new(peer.row, move || rates(peer, 1 << lines, fifo << 20))
    });
    let others = [
        Measurement::new("printf-one-line", one_line),
        Measurement::new("resources", resources),
    ];
    let alone = |measurement| Measurement {
        alone: true,
        ..measurement
    };
    rates.into_iter().chain(others).map(alone).collect()
}

fn finish(scale: &Scale) -> Result<()> {
    scale.stream.synchronize()?;
    stdout::flush_c();
    Ok(())
}

fn rates(peer: &Peer, lines: u32, fifo: usize) -> Result<()> {
    open()?;
    CurrentContext::set_resource_limit(ResourceLimit::PrintfFifoSize, fifo)?;
    let (mut scale, module) = (
        Scale::new(lines * peer.step)?,
        Module::from_ptx(images::PEER_SCALE, &[])?,
    );
    let (kernel, expected) = (
        module.get_function(peer.kernel)?,
        printed(&scale.input, peer.step),
    );
    let in_kernel = || {
        stdout::checked(expected, || {
            let span = Span::around(&scale.stream, || scale.launch(&kernel))?;
            finish(&scale)?;
            span.seconds()
        })
    };
    in_kernel()?;
    repeat(|| in_kernel().map(|seconds| sample(peer.row, rate(expected.lines, seconds))))?;
    stdout::text_rate(&format!("{}-text", peer.row), expected, || {
        scale.launch(&kernel).and_then(|()| finish(&scale))
    })?;
    scale.check_result()
}

fn one_line() -> Result<()> {
    let scale = Scale::new(1)?;
    let (ours, theirs) = (
        Module::from_ptx(images::KERNELS, &[])?,
        Module::from_ptx(images::PEER_SCALE, &[])?,
    );
    let (bare, print) = (
        ours.get_function("scale")?,
        theirs.get_function(PRINTF.kernel)?,
    );
    let rounds = stdout::latencies(
        printed(&scale.input, 1),
        || {
            scale
                .launch(&bare)
                .and_then(|()| Ok(scale.stream.synchronize()?))
        },
        || scale.launch(&print).and_then(|()| finish(&scale)),
    )?;
    for (_, added) in rounds {
        sample("printf-one-line", added);
    }
    Ok(())
}

/// As the driver compiled the kernels for this card.
fn resources() -> Result<()> {
    open()?;
    for (row, ptx, kernel) in [
        ("printf-registers", images::PEER_SCALE, "scale_print"),
        ("registers", images::KERNELS, "scale_print"),
        ("slice-registers", images::KERNELS, "scale_slice"),
        ("string-registers", images::KERNELS, "scale_string"),
        ("cpp-registers", images::CPP_SCALE, "scale_print"),
        ("cpp-string-registers", images::CPP_SCALE, "scale_string"),
    ] {
        let module = Module::from_ptx(ptx, &[])?;
        let used = module.get_function(kernel)?.get_attribute(NumRegisters)?;
        sample(row, used.into());
    }
    Ok(())
}
