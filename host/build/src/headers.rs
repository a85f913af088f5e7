//! The C++ headers, for kernels in `.cu` files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};

static HEADERS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/include");

/// Writes gprint's C++ headers below `folder`, and returns the folder to give nvcc or NVRTC with `-I`.
///
/// They are part of this crate's code, so a program may call it too, on a machine that has no checkout.
///
/// ```
/// # let out_dir = tempfile::tempdir()?;
/// let include = gprint_build::write_headers(&out_dir)?;
/// assert!(include.join("gprint/gprint.cuh").is_file());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_headers(folder: impl AsRef<Path>) -> io::Result<PathBuf> {
    let include = folder.as_ref().join("gprint-include");
    write(&HEADERS, &include).map(|()| include)
}

fn write(headers: &Dir<'_>, include: &Path) -> io::Result<()> {
    fs::create_dir_all(include.join(headers.path()))?;
    headers
        .entries()
        .iter()
        .try_for_each(|entry| match (entry, include.join(entry.path())) {
            (DirEntry::Dir(inner), _) => write(inner, include),
            // One that is right is left alone: a compiler may be reading it, and a build going by its time.
            (DirEntry::File(file), path)
                if fs::read(&path).is_ok_and(|old| old == file.contents()) =>
            {
                Ok(())
            }
            (DirEntry::File(file), path) => fs::write(path, file.contents()),
        })
}
