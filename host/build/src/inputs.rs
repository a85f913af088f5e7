//! The files that a kernel's PTX depends on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// The source files that cargo lists in the `.d` file beside `ptx`, and the manifests and lock
/// files of the local crates. Those in every folder above a crate count too, since one of them may
/// be its workspace's.
pub(crate) fn of(ptx: &Path, manifests: &[PathBuf]) -> Result<BTreeSet<PathBuf>, Error> {
    let path = ptx.with_extension("d");
    let dep_info = fs::read_to_string(&path).map_err(Error::io("read", &path))?;
    let settings = manifests
        .iter()
        .flat_map(|manifest| manifest.ancestors().skip(1))
        .flat_map(|folder| [folder.join("Cargo.toml"), folder.join("Cargo.lock")])
        .filter(|file| file.is_file());
    Ok(sources(&dep_info).into_iter().chain(settings).collect())
}

/// Reads `target: a.rs b\ c.rs`. Cargo escapes spaces and nothing else.
fn sources(dep_info: &str) -> Vec<PathBuf> {
    let rule = dep_info
        .lines()
        .next()
        .unwrap_or_default()
        .replace("\\ ", "\0");
    rule.split(' ')
        .skip(1)
        .filter(|word| !word.is_empty())
        .map(|word| word.replace('\0', " ").into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_paths_with_spaces_and_backslashes() {
        let dep_info = "/my\\ target/k.ptx: /my\\ crate/src/lib.rs C:\\k\\a.rs\n";
        assert_eq!(
            sources(dep_info),
            ["/my crate/src/lib.rs", "C:\\k\\a.rs"].map(PathBuf::from)
        );
    }
}
