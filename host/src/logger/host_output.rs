//! What the host itself shows through a logger: its text, and arrays that it reads.

use std::io;

use gprint_decode::sink::write_stdout;
use gprint_decode::{Array, DispFormat};

use super::state::Logger;
use crate::cuda::runtime;
use crate::model::Error;
use crate::util::{Relay, Relayed};

impl Logger {
    /// Writes text where the kernels' lines go by default.
    pub(crate) fn print(&self, text: &str) -> io::Result<()> {
        match (&self.shared.lines, Relay::current()) {
            (Some(lines), _) => lines.text.add(text),
            (None, Some(relay)) => relay.add(Relayed::Stdout(text.into()))?,
            (None, None) => write_stdout(text)?,
        }
        Ok(())
    }

    /// Gives its `on_line` the lines so far, on this thread. Within that function it leaves them for the
    /// next time.
    pub fn deliver_lines(&self) -> Result<(), Error> {
        // In a forked child the lines are the parent's.
        let lines = self
            .shared
            .lines
            .as_ref()
            .filter(|_| self.check_process().is_ok());
        lines.map_or(Ok(()), |lines| lines.deliver().map_err(Error::Sink))
    }

    /// Prints those lines on stderr instead, when no call will return to deliver them.
    pub(super) fn print_held_lines(&self) {
        self.shared
            .lines
            .iter()
            .for_each(|lines| lines.text.print());
    }

    /// Shows an array as `gdisp!` does, on stdout or through `on_line`.
    pub fn disp(&self, array: &Array, format: Option<DispFormat>) -> io::Result<()> {
        let text = array.disp().format(format.unwrap_or(self.shared.disp));
        self.print(&text.to_string())
    }

    /// Copies device, managed or host memory into `bytes`, after a [`Logger::sync_device`].
    ///
    /// # Safety
    /// Unless it is CUDA's, the memory at `from` can be read for that length.
    pub unsafe fn read(&self, from: *const u8, bytes: &mut [u8]) -> Result<(), Error> {
        self.note_use()?;
        match self.sync_device() {
            Err(Error::NoDriver { .. } | Error::NoGpu) => {}
            synced => synced?,
        }
        // SAFETY: the caller's promise.
        unsafe { runtime::read(from, bytes) }
    }
}
