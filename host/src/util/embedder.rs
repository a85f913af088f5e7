//! What the C library does for gprint in a program that is not written in Rust.

use std::sync::OnceLock;
use std::thread::JoinHandle;

static EMBEDDER: OnceLock<Embedder> = OnceLock::new();

/// The functions through which gprint fits into such a program. Any thread may call them.
#[doc(hidden)]
pub struct Embedder {
    /// Writes out what the program has buffered, ahead of gprint's text on stdout or stderr.
    pub flush_stdout: fn(),
    /// Is offered each of gprint's own lines, and returns whether it takes it in place of stderr.
    pub take_warning: fn(&str) -> bool,
    /// Takes a thread that gprint won't join, and that ends by itself once its logger has closed.
    pub adopt_thread: fn(JoinHandle<()>),
}

impl Embedder {
    /// Makes this the process's embedder, unless it has one.
    pub fn install(self) {
        EMBEDDER.get_or_init(|| self);
    }
}

pub(crate) fn get() -> Option<&'static Embedder> {
    EMBEDDER.get()
}
