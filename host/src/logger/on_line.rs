//! A program's function for lines, which only the program's own threads may call.

use std::cell::Cell;
use std::io;
use std::sync::Mutex;

use crate::util::{HeldText, lock};

/// Takes one line with its newline, which only a line that a sync found unfinished lacks.
pub type OnLine = Box<dyn FnMut(&str) + Send>;

/// The function, and the text that it has yet to take.
pub(crate) struct HeldLines {
    pub(crate) text: HeldText,
    /// Locked while it runs, so that it gets the lines in order, on one thread at a time.
    on_line: Mutex<OnLine>,
}

thread_local! {
    static IS_DELIVERING: Cell<bool> = const { Cell::new(false) };
}

impl HeldLines {
    pub(super) fn new(on_line: OnLine) -> Self {
        Self {
            text: HeldText::new(),
            on_line: Mutex::new(on_line),
        }
    }

    /// Gives the function the lines so far. Within that function it leaves them for the next time.
    pub(crate) fn deliver(&self) -> io::Result<()> {
        struct EndDelivery;
        impl Drop for EndDelivery {
            fn drop(&mut self) {
                IS_DELIVERING.set(false);
            }
        }
        if IS_DELIVERING.replace(true) {
            return Ok(());
        }
        let (mut on_line, _end) = (lock(&self.on_line), EndDelivery);
        self.text.take(&mut *on_line)
    }
}
