//! A file that gets its name only once it is whole, so that a failed export spoils nothing.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::input::Dump;

pub struct Output {
    file: File,
    path: PathBuf,
    /// The hidden file that is being written, or `None` for a device or pipe, which is written in place.
    draft: Option<TempPath>,
    force: bool,
}

pub fn naming(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File {
        path: path.to_owned(),
        cause,
    }
}

/// Refuses to write over one of the dumps, or over any other file without `force`.
pub fn check_free(path: &Path, force: bool, dumps: &[Dump]) -> Result<()> {
    let is_same = |dump: &Dump| dump.path.canonicalize().ok() == path.canonicalize().ok();
    match path.is_file() {
        true if dumps.iter().any(is_same) => Err(Error::OutputIsInput(path.to_owned())),
        true if !force => Err(Error::Exists(path.to_owned())),
        _ => Ok(()),
    }
}

impl Output {
    pub fn create(path: &Path, force: bool, dumps: &[Dump]) -> Result<Self> {
        check_free(path, force, dumps)?;
        // A link is written through, not replaced.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let open = || {
            if path.exists() && !path.is_file() {
                return Ok((File::options().write(true).open(path)?, None));
            }
            let folder = target.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let draft = tempfile::Builder::new()
                .prefix(".gprint")
                .make_in(folder, |path| File::create_new(path))?;
            let (file, draft) = draft.into_parts();
            Ok((file, Some(draft)))
        };
        let (file, draft) = open().map_err(naming(path))?;
        Ok(Self {
            file,
            path: target,
            draft,
            force,
        })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn finish(self) -> Result<()> {
        let named = match self.draft {
            Some(draft) if self.force => draft.persist(&self.path),
            Some(draft) => draft.persist_noclobber(&self.path),
            None => Ok(()),
        };
        named.map_err(|error| naming(&self.path)(error.error))
    }
}
