//! Text that waits for the program's callback, which only the program's own threads may call.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use crate::process::lock;

/// `gprint_line_callback`.
pub(crate) type LineCallback =
    unsafe extern "C" fn(user: *mut c_void, line: *const c_char, length: usize);

/// Text beyond this much waits in a temporary file.
const MEMORY_BYTES: usize = 16 << 20;

struct Spool {
    file: SpooledTempFile,
    /// Whether the text so far ends without a newline.
    is_mid_line: bool,
}

/// The text, as a sink's writer.
#[derive(Clone)]
pub(crate) struct Waiting(Arc<Mutex<Spool>>);

impl Waiting {
    /// Adds text of the host's own, on a line of its own.
    pub(crate) fn add(&self, text: &str) -> io::Result<()> {
        let mut spool = lock(&self.0);
        let gap = if spool.is_mid_line { "\n" } else { "" };
        spool.is_mid_line = false;
        write!(spool.file, "{gap}{text}")
    }
}

impl Write for Waiting {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let mut spool = lock(&self.0);
        spool.file.write_all(text)?;
        spool.is_mid_line = text.last().map_or(spool.is_mid_line, |&last| last != b'\n');
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The program's callback, and the text that it has yet to take.
pub(crate) struct Lines {
    pub(crate) waiting: Waiting,
    /// The function and the address that it is given. Locked while it runs, so that it gets the lines in
    /// order, on one thread at a time.
    callback: Mutex<(LineCallback, usize)>,
}

thread_local! {
    static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

impl Lines {
    /// # Safety
    /// `callback` can be called with `user` for as long as the result lives.
    pub(crate) unsafe fn new(callback: LineCallback, user: *mut c_void) -> Self {
        let spool = Spool {
            file: SpooledTempFile::new(MEMORY_BYTES),
            is_mid_line: false,
        };
        Self {
            waiting: Waiting(Arc::new(Mutex::new(spool))),
            callback: Mutex::new((callback, user.expose_provenance())),
        }
    }

    /// Gives the callback the lines so far. Within a callback it leaves them for the next time.
    pub(crate) fn deliver(&self) -> io::Result<()> {
        if IS_IN_CALLBACK.replace(true) {
            return Ok(());
        }
        let outcome = self.call_for_each();
        IS_IN_CALLBACK.set(false);
        outcome
    }

    fn call_for_each(&self) -> io::Result<()> {
        let turn = lock(&self.callback);
        let (callback, user) = (turn.0, std::ptr::with_exposed_provenance_mut(turn.1));
        let empty = SpooledTempFile::new(MEMORY_BYTES);
        let mut file = std::mem::replace(&mut lock(&self.waiting.0).file, empty);
        file.rewind()?;
        let (mut text, mut line) = (BufReader::new(file), Vec::new());
        while let length @ 1.. = text.read_until(b'\n', &mut line)? {
            line.push(0);
            // SAFETY: the promise made to `new`, and the line has this length before its terminator.
            unsafe { callback(user, line.as_ptr().cast(), length) };
            line.clear();
        }
        Ok(())
    }
}
