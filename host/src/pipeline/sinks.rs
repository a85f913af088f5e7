//! Calls the sinks, so that one's error or panic doesn't harm the others.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use gprint_decode::sink::{Console, Renderer};
use gprint_decode::{Saver, Sink, lanes_of, progress};

use super::shared::Shared;
use super::workers::Rendered;
use crate::util::warn;

#[expect(clippy::large_enum_variant, reason = "a logger has only a few")]
pub(crate) enum AnySink {
    /// A text sink, whose text the formatting threads make.
    Console(Console),
    /// Takes only what `gsave!` sends.
    Saver(Saver),
    Other(Box<dyn Sink>),
}

pub(super) struct Sinks {
    /// The sinks. One that has failed becomes `None`, so that the indices still match those of `renderers`.
    sinks: Vec<Option<AnySink>>,
    shared: Arc<Shared>,
}

impl AnySink {
    fn sink(&mut self) -> Option<&mut dyn Sink> {
        match self {
            Self::Console(console) => Some(console),
            Self::Saver(_) => None,
            Self::Other(sink) => Some(&mut **sink),
        }
    }
}

impl Sinks {
    pub(super) fn new(sinks: Vec<AnySink>, shared: Arc<Shared>) -> Self {
        Self {
            sinks: sinks.into_iter().map(Some).collect(),
            shared,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sinks.is_empty()
    }

    /// Does `job` with the sinks, on the thread that is to print that source's lines.
    pub(super) fn for_source<T: Send + 'static>(
        &mut self,
        source: u32,
        job: impl FnOnce(&mut Self) -> T + Send + 'static,
    ) -> T {
        let Some(voice) = self.shared.voices.of(source) else {
            return job(self);
        };
        let mut lent = Self {
            sinks: std::mem::take(&mut self.sinks),
            shared: Arc::clone(&self.shared),
        };
        let (back, returned) = crossbeam_channel::bounded(1);
        let _ = voice.send(Box::new(move || _ = back.send((job(&mut lent), lent))));
        let result;
        (result, *self) = returned
            .recv()
            .expect("a voice runs every job, and a sink's panic is caught");
        result
    }

    pub(super) fn renderers(&self) -> Vec<Option<Renderer>> {
        let renderer = |any: &Option<AnySink>| match any {
            Some(AnySink::Console(console)) => Some(console.renderer()),
            _ => None,
        };
        self.sinks.iter().map(renderer).collect()
    }

    pub(super) fn each(&mut self, mut action: impl FnMut(&mut dyn Sink) -> io::Result<()>) {
        self.guarded(|_, any, _| any.sink().map_or(Ok(()), &mut action));
    }

    pub(super) fn write(&mut self, Rendered { batches, texts }: &Rendered) {
        self.guarded(|index, any, shared| {
            if let (AnySink::Console(console), Some(text)) = (&mut *any, &texts[index])
                && console.write_rendered(text)?
            {
                return console.flush();
            }
            if let AnySink::Saver(saver) = any {
                let saved = batches
                    .iter()
                    .filter(|batch| batch.site().properties().is_saved);
                let records = saved.flat_map(|batch| {
                    lanes_of(batch.lanes()).map(move |lane| batch.to_record(lane))
                });
                for record in records {
                    match saver.save(&record) {
                        Ok(path) => warn(format_args!("saved {}", path.display())),
                        // One array that can't be saved is no reason to drop the next.
                        Err(error) => shared.report(error),
                    }
                    progress::step();
                }
            }
            let Some(sink) = any.sink() else {
                return Ok(());
            };
            let mut record = None;
            for batch in batches.iter() {
                batch.try_for_each(&mut record, |record| {
                    progress::step();
                    sink.record(record)
                })?;
            }
            sink.flush()
        });
    }

    fn guarded(&mut self, mut action: impl FnMut(usize, &mut AnySink, &Shared) -> io::Result<()>) {
        for (index, entry) in self.sinks.iter_mut().enumerate() {
            let Some(any) = entry else { continue };
            // A sink that panicked is dropped, so no one sees its state again.
            let outcome = catch_unwind(AssertUnwindSafe(|| action(index, any, &self.shared)));
            let outcome = outcome.unwrap_or_else(|panic| {
                Err(io::Error::other(format!(
                    "it panicked: {}",
                    crate::util::panic_text(&*panic)
                )))
            });
            if let Err(error) = outcome {
                let _ = catch_unwind(AssertUnwindSafe(|| *entry = None));
                match error.kind() {
                    io::ErrorKind::BrokenPipe => crate::util::system::pass_on_closed_pipe(),
                    _ => self.shared.report_end(error),
                }
            }
            progress::step();
        }
    }
}
