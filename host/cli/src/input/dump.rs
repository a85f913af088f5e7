//! A dump named on the command line, and how to read it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use gprint_decode::dump::{Piece, Reader};
use gprint_decode::{DispFormat, Failure, Notice, Order, Record, lanes_of};

use super::progress::Progress;
use super::sieve::Sieve;
use crate::error::{Error, Result};
use crate::filter::Filter;

/// A dump named on the command line.
pub struct Dump {
    pub name: String,
    pub path: PathBuf,
    /// The file's length when it was opened, or `None` for a pipe. Every pass stops there, so that
    /// all see the same records even if the file grows.
    pub(super) len: Option<u64>,
    /// A temporary copy of a pipe's bytes, made by `keep`.
    copy: Option<File>,
}

/// How to read a dump once, from its start to its end.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub order: Order,
    pub disp: DispFormat,
    pub follow: bool,
    /// The progress bar's label, or `None` for no bar.
    pub progress: Option<&'a str>,
    /// Print no notices, because another pass over the same dump does.
    pub silent: bool,
    /// If the workers write each record's message: about how many other bytes they write with it.
    pub row_bytes: Option<usize>,
    /// About how many bytes of records, and of what is written for them, make a stretch.
    pub stretch_bytes: usize,
}

impl Default for Pass<'_> {
    fn default() -> Self {
        Self {
            order: Order::Arrival,
            disp: DispFormat::default(),
            follow: false,
            progress: None,
            silent: false,
            row_bytes: None,
            stretch_bytes: 1 << 20,
        }
    }
}

impl Dump {
    /// Checks every file first, so that a mistyped name does not end a long job half way.
    pub fn open_all(paths: &[PathBuf], follow: bool) -> Result<Vec<Self>> {
        paths.iter().map(|path| Self::open(path, follow)).collect()
    }

    pub fn open(path: &Path, follow: bool) -> Result<Self> {
        let mut dump = Self {
            name: path.display().to_string(),
            path: path.to_owned(),
            len: None,
            copy: None,
        };
        if !dump.is_stdin() {
            let found = path.metadata().map_err(|cause| dump.error(cause))?;
            dump.len = found.is_file().then_some(found.len());
            if !follow && (found.is_file() || found.is_dir()) {
                Reader::open(path).map_err(|cause| dump.error(cause))?;
            }
        }
        Ok(dump)
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(super) fn error(&self, cause: impl Into<gprint_decode::dump::Error>) -> Error {
        Error::Dump {
            name: self.name.clone(),
            cause: cause.into(),
        }
    }

    /// Copies a pipe to a temporary file, so that it can be read more than once.
    pub fn keep(&mut self) -> Result<()> {
        if self.len.is_none() {
            let mut input = self.bytes().map_err(|cause| self.error(cause))?;
            let mut copy = tempfile::tempfile().map_err(Error::Temporary)?;
            self.len = Some(io::copy(&mut input, &mut copy).map_err(Error::Temporary)?);
            self.copy = Some(copy);
        }
        Ok(())
    }

    /// The end of a file as it was opened, which has the times of its last records. It is empty for a pipe.
    pub fn last_bytes(&self) -> Result<Vec<u8>> {
        const COUNT: u64 = 64 << 10;
        let (len, mut last) = (self.len.filter(|_| self.copy.is_none()), Vec::new());
        let read = |len: u64| {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(len.saturating_sub(COUNT)))?;
            file.take(len.min(COUNT)).read_to_end(&mut last)
        };
        len.map(read)
            .transpose()
            .map_err(|cause| self.error(cause))?;
        Ok(last)
    }

    fn bytes(&self) -> io::Result<Box<dyn Read + Send>> {
        let file = match self.copy.as_ref() {
            Some(mut copy) => copy.rewind().and_then(|()| copy.try_clone())?,
            None if self.is_stdin() => return Ok(Box::new(io::stdin())),
            None => File::open(&self.path)?,
        };
        Ok(Box::new(file.take(self.len.unwrap_or(u64::MAX))))
    }

    pub(super) fn reader(&self, filter: &Filter, pass: Pass<'_>) -> Result<Reader> {
        let open = || match self.len {
            _ if pass.follow && !self.is_stdin() => Reader::follow(&self.path),
            Some(len) if !filter.record_by_record => {
                let copy = self.copy.as_ref().map(File::try_clone);
                let file = copy.unwrap_or_else(|| File::open(&self.path))?;
                Reader::in_parallel(file, len, rayon_core::spawn_fifo)
            }
            _ => Reader::new(self.bytes()?),
        };
        Ok(open()
            .map_err(|cause| self.error(cause))?
            .order(pass.order)
            .disp(pass.disp))
    }

    /// Gives `visit` each piece, unfiltered and on this thread, for as long as it returns true. Returns the
    /// reader where it stopped.
    pub fn pieces(&self, label: &str, mut visit: impl FnMut(Piece) -> bool) -> Result<Reader> {
        let mut reader = self.reader(&Filter::default(), Pass::default())?;
        let mut progress = Progress::new(Some(label), self.len);
        while let Some(piece) = reader.next_piece()
            && visit(piece.map_err(|cause| self.error(cause))?)
        {
            progress.advance_to(reader.offset());
        }
        Ok(reader)
    }

    /// Gives `visit` every record, and whether it passes the filter. It prints no notice.
    pub fn each_record(
        &self,
        filter: &Filter,
        pass: Pass<'_>,
        mut visit: impl FnMut(&Record, bool) -> io::Result<()>,
    ) -> Result<()> {
        let (mut reader, mut sieve, mut record) =
            (self.reader(filter, pass)?, Sieve::new(filter), None);
        while let Some(piece) = reader.next_piece() {
            let Piece::Batches(batches) = piece.map_err(|cause| self.error(cause))? else {
                continue;
            };
            for batch in batches.iter() {
                let slot = sieve.slot(batch);
                let [_, passing] = sieve.pick(batch, slot);
                lanes_of(batch.lanes()).try_for_each(|lane| {
                    visit(batch.record(lane, &mut record), passing >> lane & 1 != 0)
                })?;
            }
        }
        Ok(())
    }

    /// Reads the dump again, up to the record with this [number](super::record_number). If that is a failed
    /// assert or a panic, it comes with its failure.
    pub fn find(&self, number: u64) -> Result<(Record, Option<Failure>)> {
        let (mut batch, lane, mut found) = ((number / 32) as usize, (number % 32) as u32, None);
        self.pieces("reading", |piece| {
            let count = match &piece {
                Piece::Batches(batches) => {
                    let wanted = batches
                        .iter()
                        .nth(batch)
                        .filter(|it| it.lanes() >> lane & 1 != 0);
                    found = wanted.map(|it| (it.record(lane, &mut None).clone(), None));
                    batches.count()
                }
                Piece::Notice(notice) => {
                    let wanted = failures(notice).get(batch);
                    found = wanted.map(|it| (it.record().clone(), Some(it.clone())));
                    failures(notice).len()
                }
                Piece::Sync(_) => 0,
            };
            batch.checked_sub(count).map(|left| batch = left).is_some()
        })?;
        found.ok_or_else(|| Error::Changed(self.name.clone()))
    }
}

/// The failed asserts and panics in a notice.
pub fn failures(notice: &Notice) -> &[Failure] {
    match notice {
        Notice::Fault(fault) => fault.failures(),
        _ => &[],
    }
}
