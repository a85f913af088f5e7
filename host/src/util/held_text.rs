//! Text that any thread adds to, and that waits until one takes it.

use std::io::{self, BufRead, BufReader, Seek, Write};
use std::sync::{Arc, Mutex};

use tempfile::SpooledTempFile;

use super::lock;

/// Text beyond this much waits in a temporary file.
const MEMORY_BYTES: usize = 16 << 20;

struct Spool {
    file: SpooledTempFile,
    /// Whether the text so far ends without a newline.
    is_mid_line: bool,
}

/// The text, as a sink's writer. Clones share it.
#[derive(Clone)]
pub(crate) struct HeldText(Arc<Mutex<Spool>>);

impl HeldText {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Spool {
            file: SpooledTempFile::new(MEMORY_BYTES),
            is_mid_line: false,
        })))
    }

    /// Adds text of the host's own, on a line of its own.
    pub(crate) fn add(&self, text: &str) -> io::Result<()> {
        let mut spool = lock(&self.0);
        let gap = if spool.is_mid_line { "\n" } else { "" };
        spool.is_mid_line = false;
        write!(spool.file, "{gap}{text}")
    }

    /// Takes the text so far.
    pub(crate) fn take(&self) -> io::Result<impl BufRead + use<>> {
        let empty = SpooledTempFile::new(MEMORY_BYTES);
        let mut file = std::mem::replace(&mut lock(&self.0).file, empty);
        file.rewind().map(|()| BufReader::new(file))
    }
}

impl Write for HeldText {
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
