//! Calls that are switched off, in eight ordinary kernels.

use anyhow::{Context, Result, ensure};
use bench_kernels::ordinary::{LAUNCHES, LEN, Launch};
use cust::function::Function;
use cust::function::FunctionAttribute::NumRegisters;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::module::Module;
use cust::stream::Stream;

use super::attached::switched_off;
use super::card::new_stream;
use super::images;
use super::timing::compare;
use crate::child::sample;
use crate::text::Digest;
use crate::work::input;

const PAIRS: usize = 50;
/// The host holds this many elements of a buffer at a time.
const PIECE: usize = 1 << 22;

struct Buffers {
    x: DeviceBuffer<f32>,
    y: DeviceBuffer<f32>,
    /// What the kernel with no call wrote.
    expected: DeviceBuffer<f32>,
    stream: Stream,
}

impl Buffers {
    /// The input is one piece, over and over.
    fn new() -> Result<Self> {
        let (stream, piece) = (new_stream()?, input(PIECE as u32));
        let zeroed = || DeviceBuffer::zeroed(LEN as usize);
        let x = zeroed()?;
        for start in (0..x.len()).step_by(PIECE) {
            x.index(start..start + PIECE).copy_from(&piece)?;
        }
        Ok(Self {
            x,
            y: zeroed()?,
            expected: zeroed()?,
            stream,
        })
    }

    fn launch(&self, kernel: &Function<'_>, launch: &Launch, y: &DeviceBuffer<f32>) -> Result<()> {
        let (x, y, stream) = (self.x.as_device_ptr(), y.as_device_ptr(), &self.stream);
        let (grid, block) = (launch.blocks, launch.threads);
        // SAFETY: this is the kernel's own launch. Both buffers have `LEN` elements, and only this
        // stream uses them.
        Ok(unsafe { cust::launch!(kernel<<<grid, block, 0, stream>>>(x, y, LEN)) }?)
    }

    /// Checks that the twins agree. A compiler may fuse other products in each, so they may round
    /// differently.
    fn check(&mut self, [bare, with_calls]: &[Function<'_>; 2], launch: &Launch) -> Result<()> {
        self.expected.set_zero()?;
        self.y.set_zero()?;
        self.launch(bare, launch, &self.expected)?;
        self.launch(with_calls, launch, &self.y)?;
        self.stream.synchronize()?;
        let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * a.abs() + 1e-6;
        let (len, mut is_written) = (launch.outputs as usize, false);
        let size = len.min(PIECE);
        let (mut expected, mut found) = (vec![0.0; size], vec![0.0; size]);
        for start in (0..len).step_by(size) {
            let piece = start..start + size;
            self.expected.index(piece.clone()).copy_to(&mut expected)?;
            self.y.index(piece).copy_to(&mut found)?;
            let agree = expected.iter().zip(&found).all(is_close);
            ensure!(agree, "the calls change its output");
            is_written |= found.iter().any(|&value| value != 0.0);
        }
        ensure!(is_written, "its output is all zeros");
        Ok(())
    }

    /// Samples the row and the twins' registers, and gives each pair's ratio of times.
    fn measure(&mut self, row: &str, module: &Module, launch: &Launch) -> Result<Vec<f64>> {
        let twins = [
            module.get_function(launch.kernel)?,
            module.get_function(format!("{}_debug", launch.kernel))?,
        ];
        for (kernel, part) in twins.iter().zip(["bare", "registers"]) {
            let registers = kernel.get_attribute(NumRegisters)?;
            sample(&format!("{row}-{part}"), registers.into());
        }
        self.check(&twins, launch)?;
        let run = |twin: usize| self.launch(&twins[twin], launch, &self.y);
        compare(row, &self.stream, PAIRS, &|| run(0), &|| run(1))
    }
}

pub fn measure() -> Result<()> {
    let (mut buffers, (ours, text)) = (Buffers::new()?, switched_off()?);
    let peer = Module::from_ptx(images::PEER_ORDINARY, &[])?;
    let cpp = ours.logger.load_ptx(images::CPP_ORDINARY, &[])?;
    for (prefix, module) in [("printf-", &peer), ("cpp-", &cpp), ("", &ours.module)] {
        // The n-th sample of the geometric mean is made of each kernel's n-th pair.
        let mut means = [1.0; PAIRS];
        for launch in &LAUNCHES {
            let row = format!("{prefix}{}", launch.kernel);
            let ratios = buffers.measure(&row, module, launch).context(row)?;
            for (mean, ratio) in means.iter_mut().zip(ratios) {
                *mean *= ratio.powf(1.0 / LAUNCHES.len() as f64);
            }
        }
        for mean in means {
            sample(&format!("{prefix}ordinary"), 100.0 * (mean - 1.0));
        }
    }
    ours.logger.sync(&buffers.stream)?;
    text.take().check(Digest::default())
}
