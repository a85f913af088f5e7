//! Where text is written: stdout, stderr or a writer.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Write};

use crate::util::clipped;
use crate::util::progress::Pace;

pub(super) enum Target {
    Stdout,
    Stderr,
    Writer(Box<dyn Write + Send>),
}

/// Writes text to stdout as a [`Text`](super::Text) sink does, and flushes it.
pub fn write_stdout(text: &str) -> io::Result<()> {
    Target::Stdout.write(text, &mut Pace::default())?;
    io::stdout().flush()
}

/// The same to stderr.
pub fn write_stderr(text: &str) -> io::Result<()> {
    Target::Stderr.write(text, &mut Pace::default())
}

/// Writes out what C's `printf` and `std::cout` have buffered, so that it stays ahead of our text.
fn flush_c_stdout() {
    #[cfg(target_os = "linux")]
    {
        use std::time::{Duration, Instant};

        /// A thread that has crashed within `printf` never lets go of the stream.
        const LOCK_WAIT: Duration = Duration::from_millis(200);
        unsafe extern "C" {
            static mut stdout: *mut libc::FILE;
            fn ftrylockfile(stream: *mut libc::FILE) -> libc::c_int;
            fn funlockfile(stream: *mut libc::FILE);
        }
        let start = Instant::now();
        // SAFETY: this is the C library's own stream, and it is unlocked once for the one lock.
        unsafe {
            while ftrylockfile(stdout) != 0 {
                if start.elapsed() > LOCK_WAIT {
                    return;
                }
                std::thread::sleep(Duration::from_micros(50));
            }
            libc::fflush(stdout);
            funlockfile(stdout);
        }
    }
}

impl Target {
    /// Writes in pieces, which end with a line where they can.
    pub(super) fn write(&mut self, mut text: &str, pace: &mut Pace) -> io::Result<()> {
        if !matches!(self, Self::Writer(_)) {
            flush_c_stdout();
        }
        // The lock keeps other threads' text out of a line that takes several pieces.
        let _stdout = matches!(self, Self::Stdout).then(|| io::stdout().lock());
        let _stderr = matches!(self, Self::Stderr).then(|| io::stderr().lock());
        while !text.is_empty() {
            let mut piece = clipped(text, pace.piece_bytes());
            if let Some(newline) = piece.rfind('\n').filter(|_| piece.len() < text.len()) {
                piece = &piece[..=newline];
            }
            pace.write(piece.len(), || self.write_piece(piece))?;
            text = &text[piece.len()..];
        }
        Ok(())
    }

    fn write_piece(&mut self, text: &str) -> io::Result<()> {
        /// Displays the text, and stores a write error instead of returning it. Only `print!` is
        /// captured by `cargo test`, and it would panic on the error.
        struct KeepError<'a>(&'a str, Cell<Option<io::Error>>);
        impl fmt::Display for KeepError<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.1.set(
                    f.write_str(self.0)
                        .err()
                        .map(|_| io::Error::last_os_error()),
                );
                Ok(())
            }
        }
        let quiet = KeepError(text, Cell::new(None));
        match self {
            Self::Stdout => print!("{quiet}"),
            Self::Stderr => eprint!("{quiet}"),
            Self::Writer(writer) => writer.write_all(text.as_bytes())?,
        }
        quiet.1.take().map_or(Ok(()), Err)
    }
}
