//! Arrays as files: at a path that the host names, or under a name that a kernel gave.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::borrowed::{ArrayRef, OutOfBounds};
use super::{Array, ArrayError, mat, npy};

/// The most bytes of a kernel's name for an array that go into a file's name.
const NAME_LIMIT: usize = 100;

/// A file format for arrays. It parses from `npy` or `mat`, in any case, with or without a dot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveFormat {
    /// NumPy's `.npy`, for `numpy.load`.
    #[default]
    Npy,
    /// MATLAB's `.mat` (level 5), for `load` in MATLAB and Octave. It holds less than 2 GiB.
    Mat,
}

impl FromStr for SaveFormat {
    type Err = ArrayError;

    fn from_str(text: &str) -> Result<Self, ArrayError> {
        match text
            .trim()
            .trim_start_matches('.')
            .to_ascii_lowercase()
            .as_str()
        {
            "npy" => Ok(Self::Npy),
            "mat" => Ok(Self::Mat),
            _ => Err(ArrayError::Format(text.to_owned())),
        }
    }
}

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
        let mut out = BufWriter::with_capacity(1 << 16, file);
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
    match array.header.out_of_bounds {
        true => Err(refusal(name, OutOfBounds(&array.header))),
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
    /// The folder is made when the first array is saved.
    pub fn new(dir: impl Into<PathBuf>, format: SaveFormat) -> Self {
        Self {
            dir: dir.into(),
            format,
        }
    }

    /// `origin` is the part of the file's name that says who sent the array.
    pub(super) fn save_as(
        &self,
        name: &str,
        origin: &str,
        array: &ArrayRef<'_>,
    ) -> io::Result<PathBuf> {
        let stem = file_stem(name);
        check_bounds(array, &stem)?;
        let create = |contents| self.create(&format!("{stem}_{origin}"), &contents);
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
                // Half a file would only fail later, in another program.
                Ok(file) => contents
                    .write(&file)
                    .inspect_err(|_| _ = fs::remove_file(&path)),
            };
            return written.map_err(naming(&path)).map(|()| path);
        }
    }
}

/// The number that ends the run of taken ones after `last`. The folder is the only record of
/// occurrences, so there is no table to grow and earlier runs count too; bisection keeps a long
/// series from taking quadratic time.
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

/// Letters and digits stay, and all else becomes `_`: no separator, dot, leading dash or control.
fn file_stem(name: &str) -> String {
    let kept = name
        .char_indices()
        .take_while(|(at, c)| at + c.len_utf8() <= NAME_LIMIT);
    let stem: String = kept
        .map(|(_, c)| if c.is_alphanumeric() { c } else { '_' })
        .collect();
    if stem.is_empty() {
        "array".to_owned()
    } else {
        stem
    }
}
