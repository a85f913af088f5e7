//! `show --before` and `--after`: each match among its own thread's other records.

use std::collections::VecDeque;
use std::io;

use gprint_decode::Record;

use super::screen::{Screen, Who};

/// The most for either option. That many records are held at once.
pub const MAX: u64 = 100_000;

/// Takes all of a dump's records in thread order.
pub struct Neighbours<'a> {
    pub screen: &'a mut Screen,
    pub dump: Option<&'a str>,
    pub before: usize,
    pub after: usize,
    pub window: Window,
}

#[derive(Default)]
pub struct Window {
    /// The launch's arrival, the block and the thread.
    thread: (u64, [u32; 3], [u32; 3]),
    /// The thread's latest records that have not been shown.
    held: VecDeque<Record>,
    /// How many more of its records follow the last match.
    due: usize,
    /// Whether any record has been shown, and whether one has been left out since.
    has_shown: bool,
    has_gap: bool,
}

impl Neighbours<'_> {
    pub fn add(&mut self, record: &Record, is_match: bool) -> io::Result<()> {
        let window = &mut self.window;
        let thread = (
            record.which_launch().arrival(),
            record.block(),
            record.thread(),
        );
        if std::mem::replace(&mut window.thread, thread) != thread {
            window.held.clear();
            (window.due, window.has_gap) = (0, true);
        }
        if is_match {
            window.due = self.after;
            let held = std::mem::take(&mut window.held);
            held.iter().try_for_each(|record| self.show("  ", record))?;
            self.show("> ", record)
        } else if window.due > 0 {
            window.due -= 1;
            self.show("  ", record)
        } else {
            window.held.push_back(record.clone());
            window.has_gap |= window.held.len() > self.before && window.held.pop_front().is_some();
            Ok(())
        }
    }

    fn show(&mut self, marker: &str, record: &Record) -> io::Result<()> {
        let has_gap = std::mem::take(&mut self.window.has_gap);
        if std::mem::replace(&mut self.window.has_shown, true) && has_gap {
            self.screen.lines("--\n")?;
        }
        let mut text = record.to_string();
        text.extend((!text.ends_with('\n')).then_some('\n'));
        self.screen.lines(marker)?;
        self.screen
            .line(self.dump, record.site(), Who::Thread(record), &text)
    }
}
