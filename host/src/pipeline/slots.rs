//! The sinks, each kept from harming the others.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::Shared;
use super::workers::{Recipe, Rendered};
use crate::sink::{Console, warn};
use crate::{Error, Kind, Saver, Sink, lock};

pub(crate) enum Slot {
    /// Its text is made by the formatting threads.
    Console(Console),
    /// Takes only what `gsave!` sends.
    Saver(Saver),
    Other(Box<dyn Sink>),
}

pub(super) struct Slots {
    /// `None` where a sink has failed, so that the indices stay those of the recipes.
    slots: Vec<Option<Slot>>,
    shared: Arc<Shared>,
}

impl Slot {
    fn sink(&mut self) -> Option<&mut dyn Sink> {
        match self {
            Self::Console(console) => Some(console),
            Self::Saver(_) => None,
            Self::Other(sink) => Some(&mut **sink),
        }
    }
}

impl Slots {
    pub(super) fn new(slots: Vec<Slot>, shared: Arc<Shared>) -> Self {
        Self {
            slots: slots.into_iter().map(Some).collect(),
            shared,
        }
    }

    pub(super) fn recipes(&self) -> Vec<Option<Recipe>> {
        let recipe = |slot: &Option<Slot>| {
            if let Some(Slot::Console(console)) = slot {
                Some(console.recipe())
            } else {
                None
            }
        };
        self.slots.iter().map(recipe).collect()
    }

    pub(super) fn each(&mut self, mut action: impl FnMut(&mut dyn Sink) -> io::Result<()>) {
        self.guarded(|_, slot, _| slot.sink().map_or(Ok(()), &mut action));
    }

    pub(super) fn write(&mut self, Rendered { chunk, texts }: &Rendered) {
        self.guarded(|index, slot, shared| {
            if let (Slot::Console(console), Some(text)) = (&mut *slot, &texts[index])
                && write_in_pieces(console, text, shared)?
            {
                return console.flush();
            }
            if let Slot::Saver(saver) = slot {
                for record in chunk.records_of(Kind::Save) {
                    match saver.save(&record) {
                        Ok(path) => warn(format_args!("saved {}", path.display())),
                        // One array that can't be saved is no reason to drop the next.
                        Err(error) => report(shared, error),
                    }
                    shared.note_progress();
                }
            }
            let Some(sink) = slot.sink() else {
                return Ok(());
            };
            chunk.try_for_each(|record| {
                shared.note_progress();
                sink.record(record)
            })?;
            sink.flush()
        });
    }

    fn guarded(&mut self, mut action: impl FnMut(usize, &mut Slot, &Shared) -> io::Result<()>) {
        for (index, place) in self.slots.iter_mut().enumerate() {
            let Some(slot) = place else { continue };
            // A sink that panicked is dropped, so no one sees its state again.
            let outcome = catch_unwind(AssertUnwindSafe(|| action(index, slot, &self.shared)));
            let outcome = outcome.unwrap_or_else(|panic| {
                Err(io::Error::other(format!(
                    "it panicked: {}",
                    crate::panic_text(&*panic)
                )))
            });
            if let Err(error) = outcome {
                let _ = catch_unwind(AssertUnwindSafe(|| *place = None));
                if error.kind() != io::ErrorKind::BrokenPipe {
                    report(&self.shared, error);
                }
            }
            self.shared.note_progress();
        }
    }
}

/// As [`Console::write_rendered`], but a slow terminal or pipe shows progress on the way.
fn write_in_pieces(console: &mut Console, mut text: &str, shared: &Shared) -> io::Result<bool> {
    const PIECE_BYTES: usize = 64 << 10;
    loop {
        let beyond = text.as_bytes().get(PIECE_BYTES..).unwrap_or_default();
        let end = memchr::memchr(b'\n', beyond).map_or(text.len(), |at| PIECE_BYTES + at + 1);
        // It takes either every piece or none.
        let taken = console.write_rendered(&text[..end])?;
        text = &text[end..];
        if !taken || text.is_empty() {
            return Ok(taken);
        }
        shared.note_progress();
    }
}

fn report(shared: &Shared, error: io::Error) {
    const KEPT_ERRORS: usize = 8;
    let mut errors = lock(&shared.errors);
    if errors.len() < KEPT_ERRORS {
        errors.push_back(Error::Sink(error));
    }
}
