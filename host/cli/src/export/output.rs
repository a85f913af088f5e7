//! A file that gets its name only once it is whole, so that a failed export spoils nothing.

use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};

use tempfile::{TempDir, TempPath};

use super::interrupt;
use crate::error::{Error, Result};
use crate::input::Dump;
use crate::terminal;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[value(aliases = [".jsonl", "json", "ndjson", "json-lines", "jsonlines"])]
    Jsonl,
    #[value(alias = ".csv")]
    Csv,
    #[value(aliases = [".parquet", "pq"])]
    Parquet,
    #[value(aliases = [".npy", "numpy"])]
    Npy,
    #[value(aliases = [".mat", "matlab"])]
    Mat,
    #[value(alias = ".png")]
    Png,
}

pub struct Output {
    /// The name that the user gave.
    path: PathBuf,
    /// `None` for a device or a pipe, which is written in place.
    draft: Option<Draft>,
    force: bool,
}

/// The file until it is whole. It has the user's name for it, from which `Array::save` takes the format
/// and MATLAB's variable, and so it is hidden in a folder of its own.
struct Draft {
    folder: TempDir,
    file: PathBuf,
    /// Where it will go. A link is written through, not replaced.
    target: PathBuf,
}

impl Draft {
    fn new(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().or_else(|_| path::absolute(path))?;
        let name = path.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        // Missing folders are made only at the end, so that a failure leaves none.
        let beside = target.ancestors().skip(1).find(|folder| folder.exists());
        let mut to_remove = interrupt::hold();
        let folder = TempDir::with_prefix_in(".gprint", beside.unwrap_or(Path::new(".")))?;
        *to_remove = Some(folder.path().to_owned());
        Ok(Self {
            file: folder.path().join(name),
            folder,
            target,
        })
    }

    fn rename(self, force: bool) -> io::Result<()> {
        if let Ok(old) = self.target.metadata() {
            // A full disk may show only when the data is forced out, and the old file must outlive that.
            let new = File::options().write(true).open(&self.file)?;
            new.sync_all()?;
            new.set_permissions(old.permissions())?;
        }
        let _uninterrupted = interrupt::hold();
        self.target.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = TempPath::try_from_path(self.file)?;
        match force {
            true => file.persist(&self.target)?,
            false => file.persist_noclobber(&self.target)?,
        }
        self.folder.close()
    }
}

impl Output {
    /// Refuses to write over one of the dumps, or over any other file without `force`.
    pub fn new(path: &Path, force: bool, dumps: &[Dump]) -> Result<Self> {
        let is_same = |dump: &Dump| dump.path.canonicalize().ok() == path.canonicalize().ok();
        let mut output = Self {
            path: path.to_owned(),
            draft: None,
            force,
        };
        match path.is_file() {
            true if dumps.iter().any(is_same) => return Err(Error::OutputIsInput(output.path)),
            true if !force => return Err(Error::Exists(output.path)),
            false if path.exists() => {}
            _ => output.draft = Some(Draft::new(path).map_err(|cause| output.error(cause))?),
        }
        Ok(output)
    }

    /// Where to write.
    pub fn draft_path(&self) -> &Path {
        self.draft.as_ref().map_or(&self.path, |draft| &draft.file)
    }

    pub fn create(&self) -> Result<File> {
        File::create(self.draft_path()).map_err(|cause| self.error(cause))
    }

    /// An error of writing, under the user's name for the file and not the draft's.
    pub fn error(&self, cause: io::Error) -> Error {
        let (draft, path) = (self.draft_path().display(), self.path.display());
        let message = (cause.to_string())
            .replace(&format!("cannot write {draft}: "), "")
            .replace(&draft.to_string(), &path.to_string());
        Error::File {
            path: self.path.clone(),
            cause: io::Error::new(cause.kind(), message),
        }
    }

    pub fn finish(mut self) -> Result<()> {
        let renamed = self.draft.take().map(|draft| draft.rename(self.force));
        renamed.unwrap_or(Ok(())).map_err(|cause| self.error(cause))
    }
}

/// Prints a file's name and what it holds. A closed pipe is ignored, so that `| head` does not stop the
/// files from being written.
pub fn list(path: &Path, contents: impl Display) -> Result<()> {
    match terminal::print(&format!("{}: {contents}\n", path.display())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
