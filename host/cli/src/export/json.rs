//! Records and notices as JSON Lines, by the library's sink.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};

use gprint_decode::sink::JsonLines;
use gprint_decode::{Record, Sink};

use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Cursor, Dump, Pass, Taken};

/// Passes on what a sink writes, since a sink keeps its writer to itself.
struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Lines {
    sink: JsonLines<Pipe>,
    written: Receiver<Vec<u8>>,
    pieces: Vec<Vec<u8>>,
}

impl Consumer for Lines {
    fn record(&mut self, record: &Record, _: u64) -> Result<()> {
        self.sink.record(record)?;
        self.pieces.extend(self.written.try_iter());
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.pieces.iter().map(Vec::len).sum()
    }
}

pub fn write(
    dump: &Dump,
    filter: &Filter,
    pass: Pass<'_>,
    mut out: impl Write + Send,
) -> Result<()> {
    let work = |cursor: &mut Cursor<'_>| {
        let (sender, written) = mpsc::channel();
        let mut lines = Lines {
            sink: JsonLines::new(Pipe(sender)).source(&dump.name),
            written,
            pieces: Vec::new(),
        };
        cursor.feed(&mut lines)?;
        lines.sink.flush()?;
        lines.pieces.extend(lines.written.try_iter());
        Ok(lines.pieces)
    };
    let row_bytes = Some(256);
    dump.scan(filter, Pass { row_bytes, ..pass }, work, |taken| {
        Ok(match taken {
            Taken::Part(pieces, _) => pieces.iter().try_for_each(|piece| out.write_all(piece)),
            Taken::Notice(notice, _) => JsonLines::new(&mut out).source(&dump.name).notice(notice),
        }?)
    })?;
    Ok(out.flush()?)
}
