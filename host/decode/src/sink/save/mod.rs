//! Arrays as files: at a path that the host names, or under a name that a kernel gave.

mod mat;
mod npy;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::model::{Record, SaveFormat};
use crate::util::clipped;
use crate::util::progress::Paced;
use crate::value::{Array, ArrayRef, OutOfBounds};

/// The most bytes of an array's name that go into a file's name. A kernel's name gets half as many.
const MAX_NAME_BYTES: usize = 100;

/// An array and a format that can hold it.
enum Contents<'a> {
    Npy(&'a ArrayRef<'a>),
    Mat(mat::Variable<'a>),
}

impl<'a> Contents<'a> {
    fn new(array: &'a ArrayRef<'a>, name: &str, format: SaveFormat) -> Result<Self, &'static str> {
        match format {
            SaveFormat::Npy => Ok(Self::Npy(array)),
            SaveFormat::Mat => mat::Variable::new(array, name).map(Self::Mat),
        }
    }

    fn extension(&self) -> &'static str {
        match self {
            Self::Npy(_) => "npy",
            Self::Mat(_) => "mat",
        }
    }

    fn write(&self, file: &File) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, Paced::new(file));
        match self {
            Self::Npy(array) => npy::write(array, &mut out)?,
            Self::Mat(variable) => variable.write(&mut out)?,
        }
        out.flush()
    }
}

fn refusal(name: &str, why: impl std::fmt::Display) -> io::Error {
    io::Error::new(
        ErrorKind::InvalidInput,
        format!("cannot save {name:?}: {why}"),
    )
}

fn check_bounds(array: &ArrayRef<'_>, name: &str) -> io::Result<()> {
    match array.outline.out_of_bounds {
        true => Err(refusal(name, OutOfBounds(&array.outline))),
        false => Ok(()),
    }
}

fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        io::Error::new(
            error.kind(),
            format!("cannot write {}: {error}", path.display()),
        )
    }
}

impl Array {
    /// Writes the array as the contents of a `.npy` file.
    pub fn write_npy(&self, mut out: impl Write) -> io::Result<()> {
        check_bounds(&self.borrowed(), "an array")?;
        npy::write(&self.borrowed(), &mut out)
    }

    /// Writes the array to `path`, in the format that its extension names: `.npy` or `.mat`. A file
    /// that is there is replaced. The variable in a `.mat` file is named after the file.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let (array, path) = (self.borrowed(), path.as_ref());
        let shown = path.to_string_lossy();
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        let format = extension
            .parse()
            .map_err(|_| refusal(&shown, "end the name with .npy or .mat"))?;
        check_bounds(&array, &shown)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let contents = Contents::new(&array, &name, format)
            .map_err(|why| refusal(&shown, format_args!("{why}; save it as .npy")))?;
        File::create(path)
            .and_then(|file| contents.write(&file))
            .map_err(naming(path))
    }
}

/// Writes the arrays of `gsave!` records into a folder, and never over another file.
#[derive(Clone, Debug)]
pub struct Saver {
    dir: PathBuf,
    format: SaveFormat,
}

impl Saver {
    /// A saver that writes into `dir`. The folder is made when the first array is saved.
    pub fn new(dir: impl Into<PathBuf>, format: SaveFormat) -> Self {
        Self {
            dir: dir.into(),
            format,
        }
    }

    /// Writes the array of a `gsave!` record, and returns the file's path, such as
    /// `y_step_launch0_block2_thread5-1-0_1.npy`. The last number counts from 1, past the files that are
    /// already there.
    ///
    /// An array that a `.mat` file can't hold is written as `.npy`, and the error names that file.
    pub fn save(&mut self, record: &Record) -> io::Result<PathBuf> {
        let Some((name, array)) = &record.saved() else {
            let site = record.site();
            let message = format!("the record from {site} holds no array of `gsave!`");
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        };
        let stem = file_stem(name);
        check_bounds(array, &stem)?;
        let create = |contents| self.create(&Self::stem(record), &contents);
        match Contents::new(array, name, self.format) {
            Ok(contents) => create(contents),
            // The kernel can't be asked again, so the data is kept in the format that holds it.
            Err(why) => {
                let path = create(Contents::Npy(array))?;
                Err(refusal(
                    &stem,
                    format_args!("{why}; it is in {} instead", path.display()),
                ))
            }
        }
    }

    /// The start of the name of a `gsave!` record's file: the array's name, and who sent it.
    pub fn stem(record: &Record) -> String {
        let [block, thread] = [record.block(), record.thread()].map(|index| match index {
            [x, 0, 0] => x.to_string(),
            [x, y, z] => format!("{x}-{y}-{z}"),
        });
        let name = file_stem(record.saved_name().unwrap_or_default());
        // A file's name has at most 255 bytes.
        let kernel = record
            .kernel()
            .map(|kernel| file_stem(clipped(kernel, MAX_NAME_BYTES / 2)) + "_");
        let gpu = (record.device().filter(|gpu| *gpu > 0)).map(|gpu| format!("gpu{gpu}_"));
        let (gpu, kernel) = (gpu.unwrap_or_default(), kernel.unwrap_or_default());
        format!(
            "{name}_{gpu}{kernel}launch{}_block{block}_thread{thread}",
            record.launch()
        )
    }

    fn create(&self, stem: &str, contents: &Contents<'_>) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.dir).map_err(naming(&self.dir))?;
        let path = |occurrence| {
            self.dir
                .join(format!("{stem}_{occurrence}.{}", contents.extension()))
        };
        let mut taken = 0;
        loop {
            taken = next_free(taken, |occurrence| {
                path(occurrence).symlink_metadata().is_ok()
            });
            let path = path(taken);
            let written = match File::create_new(&path) {
                // Another thread or process was quicker.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                Err(error) => Err(error),
                // Remove a partly written file, which would only fail later, in another program.
                Ok(file) => contents
                    .write(&file)
                    .inspect_err(|_| _ = fs::remove_file(&path)),
            };
            return written.map_err(naming(&path)).map(|()| path);
        }
    }
}

/// Finds a free number for a file's name: the one after the series of taken numbers that follows `last`.
/// Only the folder says which are taken, so there is no table to grow and earlier runs count too;
/// bisection keeps a long series from taking quadratic time.
fn next_free(mut last: u128, is_taken: impl Fn(u128) -> bool) -> u128 {
    let mut step = 1;
    while step < 1 << 64 && is_taken(last + step) {
        last += step;
        step *= 2;
    }
    while step > 1 {
        step /= 2;
        if is_taken(last + step) {
            last += step;
        }
    }
    last + 1
}

/// An array's or a kernel's name made safe for a file: all but letters and digits becomes `_`.
fn file_stem(name: &str) -> String {
    match clipped(name, MAX_NAME_BYTES) {
        "" => "array".to_owned(),
        kept => kept.replace(|c: char| !c.is_alphanumeric(), "_"),
    }
}
