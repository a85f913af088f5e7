//! Text that any thread adds to, and that waits until one takes it.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::{Arc, Mutex};

use gprint_decode::Counted;
use gprint_decode::sink::write_stderr;
use tempfile::SpooledTempFile;

use super::lock;

/// Text beyond this much waits in a temporary file.
const MEMORY_BYTES: usize = 16 << 20;

struct Spool {
    file: SpooledTempFile,
    /// Whether the text so far ends without a newline.
    is_mid_line: bool,
    /// How many bytes are in the file.
    bytes: u64,
    /// How many lines the file had no room for, and why.
    lost: Option<(usize, io::Error)>,
}

impl Spool {
    fn new(is_mid_line: bool) -> Self {
        Self {
            file: SpooledTempFile::new(MEMORY_BYTES),
            is_mid_line,
            bytes: 0,
            lost: None,
        }
    }

    /// Adds the text, or counts its lines as lost. After one loss all is lost until the text is taken, so
    /// that it has no holes.
    fn add(&mut self, text: &[u8]) {
        if self.lost.is_none() {
            match self.file.write_all(text) {
                Ok(()) => self.bytes += text.len() as u64,
                Err(cause) => self.lost = Some((0, cause)),
            }
        }
        if let Some((lines, _)) = &mut self.lost {
            *lines += memchr::memchr_iter(b'\n', text).count();
        }
        self.is_mid_line = text.last().map_or(self.is_mid_line, |&last| last != b'\n');
    }
}

/// The text, as a sink's writer. Clones share it.
#[derive(Clone)]
pub(crate) struct HeldText(Arc<Mutex<Spool>>);

impl HeldText {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Spool::new(false))))
    }

    /// Adds text of the host's own, on a line of its own.
    pub(crate) fn add(&self, text: &str) {
        let mut spool = lock(&self.0);
        let gap = if spool.is_mid_line { "\n" } else { "" };
        spool.add([gap, text].concat().as_bytes());
    }

    /// Takes the text so far, a line at a time. It fails afterwards if lines were lost.
    pub(crate) fn take(&self, mut on_line: impl FnMut(&str)) -> io::Result<()> {
        let mut held = lock(&self.0);
        let empty = Spool::new(held.is_mid_line);
        let mut spool = std::mem::replace(&mut *held, empty);
        drop(held);
        spool.file.rewind()?;
        let (mut text, mut line) = (BufReader::new(spool.file.take(spool.bytes)), Vec::new());
        while text.read_until(b'\n', &mut line)? > 0 {
            on_line(&String::from_utf8_lossy(&line));
            line.clear();
        }
        spool.lost.map_or(Ok(()), |(lines, cause)| {
            let lines = Counted(lines as u64, "line");
            Err(io::Error::other(format!(
                "{lines} for the callback were lost, as no temporary file could take them ({cause}); set TMPDIR to a folder with free space, or sync more often"
            )))
        })
    }

    /// Takes the text so far, and prints it on stderr.
    pub(crate) fn print(&self) {
        if let Err(error) = self.take(|line| _ = write_stderr(line)) {
            let _ = write_stderr(&format!("gprint: {error}\n"));
        }
    }
}

impl Write for HeldText {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        lock(&self.0).add(text);
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
