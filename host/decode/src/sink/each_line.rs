//! Whole lines, for a function that lays them out in its own way.

use std::{fmt, io};

use super::Sink;
use super::lines::Lines;
use crate::model::Record;

/// Joins each thread's `gprint!` pieces as [`Text`](super::Text) does, and calls a function with
/// each message of one or more whole lines.
///
/// The function gets the text and the record that began it. That record has no values if it was only
/// a piece. The text ends in a newline, unless a sync found its line unfinished.
///
/// ```
/// let sink = gprint::sink::EachLine::new(|first, text| {
///     print!("launch {}: {text}", first.launch());
///     Ok(())
/// });
/// ```
pub struct EachLine<F> {
    lines: Lines,
    take: F,
}

impl<F: FnMut(&Record, &str) -> io::Result<()> + Send> EachLine<F> {
    /// A sink that calls `take` with the lines. An error from `take` is the sink's error.
    pub fn new(take: F) -> Self {
        Self {
            lines: Lines::default(),
            take,
        }
    }

    /// Whether some thread has begun a line that has not been passed on.
    pub fn has_unfinished_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    fn until_error(
        &mut self,
        action: impl FnOnce(&mut Lines, &mut dyn FnMut(&Record, &str)),
    ) -> io::Result<()> {
        let mut result = Ok(());
        action(&mut self.lines, &mut |first, text| {
            if result.is_ok() {
                result = (self.take)(first, text);
            }
        });
        result
    }
}

impl<F: FnMut(&Record, &str) -> io::Result<()> + Send> Sink for EachLine<F> {
    fn record(&mut self, record: &Record) -> io::Result<()> {
        self.until_error(|lines, emit| lines.push(record, emit))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.until_error(|lines, emit| lines.end_finished(emit))
    }
}

impl<F> fmt::Debug for EachLine<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EachLine").finish_non_exhaustive()
    }
}
