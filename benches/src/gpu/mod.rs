//! The measurements on a GPU, and what they share.

mod floors;
mod matmul;
pub mod ours;
mod peers;
mod stdout;

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use cust::context::Context;
use cust::device::Device;
use cust::event::{Event, EventFlags};
use cust::function::Function;
use cust::memory::DeviceBuffer;
use cust::stream::{Stream, StreamFlags};
use gprint::Memory;

use crate::child::{Measurement, sample};
use crate::text::Digest;
use crate::work::{BLOCK, input, printed};

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const THREADS: u32 = 1 << 24;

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
        Measurement::new("lane", || ours::few("lane", "scale_lane", 32)),
        Measurement::new("sparse", || ours::few("sparse", "scale_sparse", 1024)),
        Measurement::new("arguments", ours::arguments),
        Measurement::new("slice", ours::slice),
        Measurement::new("matmul-off", matmul::off),
        Measurement::new("matmul-on", matmul::on),
    ]);
    all
}

/// The card and its driver. This process makes no context, but keeps the driver started.
pub fn describe() -> Result<String> {
    cust::init(cust::CudaFlags::empty())?;
    let (name, cuda) = (Device::get_device(0)?.name()?, cust::CudaApiVersion::get()?);
    let driver = std::process::Command::new("nvidia-smi")
        .args(["--query-gpu=driver_version", "--format=csv,noheader"])
        .output();
    let driver = String::from_utf8(driver.map_or(Vec::new(), |output| output.stdout))?;
    Ok(format!(
        "{name}, driver {} (CUDA {}.{})",
        driver.lines().next().unwrap_or("unknown"),
        cuda.major(),
        cuda.minor()
    ))
}

/// Makes the process's context on the first call. It is never dropped.
fn open() -> Result<()> {
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    if CONTEXT.get().is_none() {
        let _ = CONTEXT.set(cust::quick_init()?);
    }
    Ok(())
}

fn new_stream() -> Result<Stream> {
    open()?;
    Ok(Stream::new(StreamFlags::DEFAULT, None)?)
}

/// The text when all of [`THREADS`] print.
fn all_printed() -> Digest {
    static DIGEST: OnceLock<Digest> = OnceLock::new();
    *DIGEST.get_or_init(|| printed(&input(THREADS), 1))
}

/// The buffers of the `scale` kernels, and a stream.
struct Scale {
    input: Vec<f32>,
    x: DeviceBuffer<f32>,
    y: DeviceBuffer<f32>,
    stream: Stream,
}

impl Scale {
    fn new(threads: u32) -> Result<Self> {
        let (stream, input) = (new_stream()?, input(threads));
        Ok(Self {
            x: DeviceBuffer::from_slice(&input)?,
            y: DeviceBuffer::zeroed(input.len())?,
            input,
            stream,
        })
    }

    /// `kernel` is one of those that take `(x, y, n)`.
    fn launch(&self, kernel: &Function<'_>) -> Result<()> {
        let (n, stream) = (self.input.len() as u32, &self.stream);
        let (x, y) = (self.x.as_device_ptr(), self.y.as_device_ptr());
        let (grid, block) = (n.div_ceil(BLOCK), n.min(BLOCK));
        // SAFETY: both buffers have `n` elements, and only this stream uses them.
        Ok(unsafe { cust::launch!(kernel<<<grid, block, 0, stream>>>(x, y, n)) }?)
    }

    /// Checks `y`, and clears it.
    fn check_result(&mut self) -> Result<()> {
        let doubled = self.input.iter().map(|x| 2.0 * x);
        ensure!(doubled.eq(self.y.as_host_vec()?), "y is not 2 * x");
        Ok(self.y.set_zero()?)
    }
}

/// Two events around what is queued on a stream.
struct Span(Event, Event);

impl Span {
    fn around(stream: &Stream, queue: impl FnOnce() -> Result<()>) -> Result<Self> {
        let event = || Event::new(EventFlags::DEFAULT);
        let span = Self(event()?, event()?);
        span.0.record(stream)?;
        queue()?;
        span.1.record(stream)?;
        Ok(span)
    }

    fn seconds(&self) -> Result<f64> {
        self.1.synchronize()?;
        Ok(f64::from(self.1.elapsed_time_f32(&self.0)?) / 1e3)
    }
}

/// Samples how much longer `with_call` takes than `bare`, in per cent. All is queued without a
/// wait, so the GPU never idles, and the two take turns to go first, so that drift cancels.
fn compare(
    row: &str,
    stream: &Stream,
    launches: u32,
    bare: &dyn Fn() -> Result<()>,
    with_call: &dyn Fn() -> Result<()>,
) -> Result<()> {
    const WARM_UP: usize = 10;
    const PAIRS: usize = 200;
    let span = |launch: &dyn Fn() -> Result<()>| {
        Span::around(stream, || (0..launches).try_for_each(|_| launch()))
    };
    let mut pairs = Vec::new();
    for _ in 0..(WARM_UP + PAIRS) / 2 {
        let spans = [span(bare)?, span(with_call)?, span(with_call)?, span(bare)?];
        let [first, second, third, fourth] = spans;
        pairs.extend([(first, second), (fourth, third)]);
    }
    for (bare, with_call) in &pairs[WARM_UP..] {
        sample(row, 100.0 * (with_call.seconds()? / bare.seconds()? - 1.0));
    }
    Ok(())
}
