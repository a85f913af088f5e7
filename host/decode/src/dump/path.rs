//! From the name that a user gives to a file that no one else is writing.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Error;

/// The variables that hold a process's rank under torchrun, Open MPI, PMIx, MPICH and Intel MPI,
/// MVAPICH, Cray PALS, and Slurm. A launcher that runs inside another comes first.
const RANK_VARIABLES: [&str; 7] = [
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "SLURM_PROCID",
];

/// This process's rank in its job, or 0 if no launcher started it.
fn rank() -> u64 {
    let parse = |name| std::env::var(name).ok()?.trim().parse().ok();
    RANK_VARIABLES.into_iter().find_map(parse).unwrap_or(0)
}

fn fill_text(mut rest: &str, rank: u64, number: u64) -> Option<String> {
    let mut filled = String::new();
    while let Some(brace) = rest.find(['{', '}']) {
        filled += &rest[..brace];
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let name;
        (name, rest) = rest.strip_prefix('{')?.split_once('}')?;
        let value = match name.trim().to_lowercase().as_str() {
            "n" => number,
            "pid" => std::process::id().into(),
            "rank" => rank,
            _ => return None,
        };
        filled += &value.to_string();
    }
    Some(filled + rest)
}

fn fill(pattern: &Path, rank: u64, number: u64) -> Result<PathBuf, Error> {
    let parts = pattern.iter().map(|part| match part.to_str() {
        Some(text) => fill_text(text, rank, number).map(Into::into),
        None => Some(part.to_owned()),
    });
    parts.collect::<Option<_>>().ok_or(Error::Placeholder {
        pattern: pattern.to_owned(),
    })
}

/// Creates the file and its folders, or opens the device or pipe of that name. `None` if a file has the
/// name already.
fn claim(path: &Path) -> std::io::Result<Option<File>> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match File::create_new(path) {
        // A device or a pipe has nothing to overwrite. A folder fails here, and says why.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => match fs::metadata(path) {
            Ok(found) if !found.is_file() => File::options().write(true).open(path).map(Some),
            _ => Ok(None),
        },
        created => created.map(Some),
    }
}

/// The name with `suffix` before its extension.
pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(suffix);
    if let Some(extension) = path.extension() {
        name.extend([".".as_ref(), extension]);
    }
    path.with_file_name(name)
}

/// Fills in the pattern's placeholders and creates the file. Returns it and its path.
pub(super) fn create(pattern: &Path) -> Result<(File, PathBuf), Error> {
    let (rank, mut number) = (rank(), 0);
    loop {
        let path = fill(pattern, rank, number)?;
        number += 1;
        match claim(&path) {
            Ok(Some(file)) => return Ok((file, path)),
            Ok(None) if fill(pattern, rank, number)? != path => {}
            Ok(None) => return Err(Error::Exists { path }),
            Err(cause) => return Err(Error::Create { path, cause }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_placeholders_as_people_type_them() {
        let filled = fill(Path::new("r{rank}/{{a}}-{ N }-{PID}.gplog"), 7, 2).unwrap();
        let expected = format!("r7/{{a}}-2-{}.gplog", std::process::id());
        assert_eq!(filled, Path::new(&expected));
        for pattern in ["{}", "{rnak}", "a{n", "a}"] {
            let error = fill(Path::new(pattern), 0, 0).unwrap_err();
            assert!(error.to_string().contains("use {n}, {pid} or {rank}"));
        }
    }

    #[test]
    fn never_takes_a_file_that_exists() {
        let folder = tempfile::tempdir().unwrap();
        let taken = folder.path().join("run-0.gplog");
        fs::write(&taken, "kept").unwrap();
        assert!(matches!(create(&taken), Err(Error::Exists { .. })));
        for expected in ["run-1.gplog", "run-2.gplog"] {
            let (_, path) = create(&folder.path().join("run-{n}.gplog")).unwrap();
            assert!(path.ends_with(expected));
        }
        assert_eq!(fs::read(&taken).unwrap(), b"kept");
        for unusable in [folder.path(), &taken.join("{n}"), Path::new("")] {
            assert!(matches!(create(unusable), Err(Error::Create { .. })));
        }
    }
}
