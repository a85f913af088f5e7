//! Reads dumps through the filters, and prints their losses, faults and damage to stderr.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gprint::__private::Counted;
use gprint::dump::Reader;
use gprint::{Entry, Order};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::terminal::{self};

/// How long work goes on before a progress bar appears.
const LONG_WORK: Duration = Duration::from_millis(500);

/// A dump named on the command line.
pub struct Dump {
    pub name: String,
    pub path: PathBuf,
    /// The file's length when it was opened, or `None` for a pipe. Every pass stops there, so that
    /// all see the same records even if the file grows.
    len: Option<u64>,
    /// A temporary copy of a pipe's bytes, made by `keep`.
    copy: Option<File>,
}

/// How to read a dump once, from its start to its end.
#[derive(Clone, Copy, Default)]
pub struct Pass<'a> {
    pub order: Order,
    pub follow: bool,
    /// The progress bar's label, or `None` for no bar.
    pub progress: Option<&'a str>,
    /// Print no notices, because another pass over the same dump does.
    pub silent: bool,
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

    fn error(&self, cause: impl Into<gprint::dump::Error>) -> Error {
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

    fn bytes(&self) -> io::Result<Box<dyn Read + Send>> {
        let file = match self.copy.as_ref() {
            Some(mut copy) => copy.rewind().and_then(|()| copy.try_clone())?,
            None if self.is_stdin() => return Ok(Box::new(io::stdin())),
            None => File::open(&self.path)?,
        };
        Ok(Box::new(file.take(self.len.unwrap_or(u64::MAX))))
    }

    pub fn entries<'a>(&'a self, filter: &'a mut Filter, pass: Pass<'_>) -> Result<Entries<'a>> {
        let progress = Progress::new(pass.progress.unwrap_or_default(), self.len);
        let reader = if pass.follow && !self.is_stdin() {
            Reader::follow(&self.path)
        } else {
            let input = self.bytes().map_err(|cause| self.error(cause))?;
            Reader::new(progress.bar.wrap_read(input))
        };
        Ok(Entries {
            dump: self,
            reader: reader.map_err(|cause| self.error(cause))?.order(pass.order),
            filter,
            progress,
            may_draw: pass.progress.is_some(),
            silent: pass.silent,
            counts: Counts::default(),
            first_undecided: None,
        })
    }

    /// Gives `visit` each entry that passes the filter, and prints each notice to stderr.
    pub fn read(
        &self,
        filter: &mut Filter,
        pass: Pass<'_>,
        mut visit: impl FnMut(&Entry) -> Result<()>,
    ) -> Result<Counts> {
        let mut entries = self.entries(filter, pass)?;
        while let Some(entry) = entries.next()? {
            visit(&entry)?;
            if let Entry::Notice(notice) = &entry {
                entries.tell(notice);
            }
        }
        Ok(entries.counts)
    }
}

/// How many records a dump has, and how many of them passed the filter.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub seen: u64,
    pub passed: u64,
    /// How many were left out because `--where` can't be decided for them.
    pub undecided: u64,
}

/// A pass in progress: the notices and syncs, and the records that pass the filter.
pub struct Entries<'a> {
    dump: &'a Dump,
    reader: Reader,
    filter: &'a mut Filter,
    progress: Progress,
    may_draw: bool,
    silent: bool,
    counts: Counts,
    /// The site of the first undecided record, and the reason.
    first_undecided: Option<String>,
}

impl Entries<'_> {
    pub fn next(&mut self) -> Result<Option<Entry>> {
        while let Some(entry) = self.reader.next() {
            let entry = entry.map_err(|cause| self.dump.error(cause))?;
            if let Entry::Record(record) = &entry {
                self.counts.seen += 1;
                if self.may_draw && self.counts.seen.is_multiple_of(64) {
                    self.may_draw = !self.progress.draw_if_long();
                }
                match self.filter.passes(record) {
                    Ok(true) => self.counts.passed += 1,
                    Ok(false) => continue,
                    Err(reason) => {
                        self.counts.undecided += 1;
                        let site = record.site();
                        (self.first_undecided).get_or_insert_with(|| format!("{site}, {reason}"));
                        continue;
                    }
                }
            }
            return Ok(Some(entry));
        }
        if let Some(first) = &self.first_undecided {
            self.tell(format_args!(
                "left out {} for which --where can't be decided; in the first, at {first}",
                Counted(self.counts.undecided, "record")
            ));
        }
        let filters = gprint::__private::recorded_filters(&self.reader);
        if !filters.is_empty() {
            self.tell(format_args!(
                "it holds only the records that passed {filters}"
            ));
        }
        match (self.counts.seen, self.counts.passed) {
            (0, _) => self.tell("it holds no records"),
            (seen, 0) => self.tell(format_args!(
                "the filters pass none of its {}{}",
                Counted(seen, "record"),
                match self.filter.has_coordinates() {
                    true =>
                        " (in --block and --thread, `1,3` is x,y; for a list, repeat the option)",
                    false => "",
                }
            )),
            _ => {}
        }
        Ok(None)
    }

    fn tell(&self, message: impl std::fmt::Display) {
        if !self.silent {
            let warn = || terminal::warn(format_args!("{}: {message}", self.dump.name));
            self.progress.bar.suspend(warn);
        }
    }
}

/// A progress bar on stderr, if that is a terminal. Dropping it erases the bar.
pub struct Progress {
    pub bar: ProgressBar,
    start: Instant,
}

impl Progress {
    pub fn new(label: &str, len: Option<u64>) -> Self {
        let template = match len {
            Some(_) => "{msg} {wide_bar} {percent}%, {eta} left",
            None => "{msg} {bytes}",
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bar = ProgressBar::with_draw_target(len, ProgressDrawTarget::hidden());
        Self {
            bar: bar.with_style(style).with_message(label.to_owned()),
            start: Instant::now(),
        }
    }

    /// Shows the bar if the work has gone on for `LONG_WORK`, and returns whether it has.
    pub fn draw_if_long(&self) -> bool {
        let is_long = self.start.elapsed() > LONG_WORK;
        if is_long {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        is_long
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The label for a progress bar if stdout is a file, and otherwise `None`: a bar would garble text
/// that goes to the terminal, or to a pager on it.
pub fn label_if_stdout_is_file(label: &str) -> Option<&str> {
    let is_file = Path::new("/dev/stdout").is_file();
    is_file.then_some(label)
}
