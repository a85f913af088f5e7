//! What a kernel must print, by std's `format!` and with no part of gprint.

use std::cell::{Cell, RefCell};
use std::string::String;

std::thread_local! {
    static INDEX: Cell<Option<u32>> = const { Cell::new(None) };
    static TEXT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Calls `kernel` as each thread in turn, and gives the lines of its `say!` calls.
pub fn text(threads: u32, kernel: impl Fn()) -> String {
    for index in 0..threads {
        INDEX.set(Some(index));
        kernel();
    }
    INDEX.set(None);
    TEXT.take()
}

pub(crate) fn index() -> Option<u32> {
    INDEX.get()
}

pub(crate) fn push_line(line: impl FnOnce() -> String) {
    if index().is_some() {
        let line = line();
        TEXT.with_borrow_mut(|text| text.extend([&line, "\n"]));
    }
}
