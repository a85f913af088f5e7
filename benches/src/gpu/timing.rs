//! Times kernels with CUDA events.

use anyhow::Result;
use cust::event::{Event, EventFlags};
use cust::stream::Stream;

use crate::child::sample;

/// Two events around what is queued on a stream.
pub struct Span(Event, Event);

impl Span {
    pub fn around(stream: &Stream, queue: impl FnOnce() -> Result<()>) -> Result<Self> {
        let event = || Event::new(EventFlags::DEFAULT);
        let span = Self(event()?, event()?);
        span.0.record(stream)?;
        queue()?;
        span.1.record(stream)?;
        Ok(span)
    }

    pub fn seconds(&self) -> Result<f64> {
        self.1.synchronize()?;
        Ok(f64::from(self.1.elapsed_time_f32(&self.0)?) / 1e3)
    }
}

/// Samples how much longer `with_call` takes than `bare`, in per cent. All is queued without a
/// wait, so the GPU never idles, and the two take turns to go first, so that drift cancels.
pub fn compare(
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
