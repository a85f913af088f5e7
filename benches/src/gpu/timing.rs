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

/// Samples how much longer `with_call` takes than `bare`, in per cent, and gives each pair's ratio.
/// All is queued without a wait, so the GPU never idles, and the two take turns to go first, so
/// that drift cancels. `count` is even.
pub fn compare(
    row: &str,
    stream: &Stream,
    count: usize,
    bare: &dyn Fn() -> Result<()>,
    with_call: &dyn Fn() -> Result<()>,
) -> Result<Vec<f64>> {
    const WARM_UP: usize = 10;
    let span = |launch| Span::around(stream, launch);
    let mut pairs = Vec::new();
    for _ in 0..(WARM_UP + count) / 2 {
        let spans = [span(bare)?, span(with_call)?, span(with_call)?, span(bare)?];
        let [first, second, third, fourth] = spans;
        pairs.extend([(first, second), (fourth, third)]);
    }
    let ratio = |(bare, with_call): &(Span, Span)| {
        let ratio = with_call.seconds()? / bare.seconds()?;
        sample(row, 100.0 * (ratio - 1.0));
        Ok(ratio)
    };
    pairs[WARM_UP..].iter().map(ratio).collect()
}
