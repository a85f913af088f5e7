//! PTX that names Rust files and lines.
//!
//! rustc's PTX linker strips all debug information, whatever it is asked for. It leaves the linked
//! bitcode behind, so its last two steps are repeated here without the stripping.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::arch::Arch;
use crate::toolchain::stdout_of;
use crate::{Error, Toolchain};

/// Makes PTX with lines from the same bitcode as `ptx`, which is the text of the file `built`.
pub(crate) fn ptx_with_lines(
    toolchain: &Toolchain,
    arch: &Arch,
    built: &Path,
    ptx: &str,
) -> Result<String, Error> {
    let linked = linker_output(built, ptx).ok_or_else(|| Error::LineInfo {
        cause: format!("the linker left no bitcode for {}", built.display()),
    })?;
    let optimised = linked.with_extension("lines.bc");
    let mut exported = OsString::from("--internalize-public-api-file=");
    exported.push(linked.with_extension("symbols.txt"));

    let mut opt = toolchain.llvm_tool("opt");
    opt.arg(linked.with_extension("o"))
        .arg(exported)
        .args(["--passes=default<O3>,internalize,globaldce", "-o"])
        .arg(&optimised);
    let version = ptx.lines().find_map(|line| line.strip_prefix(".version "));
    let mut llc = toolchain.llvm_tool("llc");
    llc.arg(&optimised)
        .args(["--mcpu", &arch.name(), "-o", "-"])
        .args(version.map(|version| format!("--mattr=+ptx{}", version.replace('.', ""))));
    stdout_of(&mut opt)
        .and_then(|_| stdout_of(&mut llc))
        .map_err(|cause| Error::LineInfo { cause })
}

/// The file that the linker wrote, of which `built` is cargo's hard link or copy. The bitcode lies
/// beside it.
///
/// Cargo doesn't report its folder, which differs between cargo's versions, and other builds of the
/// crate leave files of the same name. So this searches for the same text. Of several, it takes the
/// one with the same time, as a hard link has, or else the newest.
fn linker_output(built: &Path, ptx: &str) -> Option<PathBuf> {
    let modified = |file: &Path| file.metadata().and_then(|file| file.modified()).ok();
    let name = built.file_name()?;
    let (mut folders, mut found) = (vec![built.parent()?.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let file = folder.join(name);
        if file.with_extension("o").is_file()
            && fs::read_to_string(&file).is_ok_and(|text| text == ptx)
        {
            found.push(file);
        }
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
    let rank = |file: &PathBuf| (modified(file) == modified(built), modified(file));
    found.into_iter().max_by_key(rank)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn takes_the_bitcode_of_this_build_and_of_no_other() {
        let release = tempfile::tempdir().unwrap();
        let link = |folder: &str, ptx: &str, seconds| {
            let file = release.path().join(folder).join("k.ptx");
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file.with_extension("o"), "").unwrap();
            fs::write(&file, ptx).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
            let opened = fs::File::options().write(true).open(&file).unwrap();
            opened.set_modified(time).unwrap();
            file
        };
        let built = release.path().join("k.ptx");
        link("deps", "stale", 9);
        assert_eq!(linker_output(&built, "current"), None);

        let current = link("build/k/1/out", "current", 1);
        let newer = link("build/k/2/out", "current", 2);
        fs::hard_link(&current, &built).unwrap();
        assert_eq!(linker_output(&built, "current"), Some(current));

        fs::remove_file(&built).unwrap();
        fs::write(&built, "current").unwrap();
        assert_eq!(linker_output(&built, "current"), Some(newer));
    }
}
