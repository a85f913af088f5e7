//! Installs packages in a cache folder. Nothing here needs root, or changes the system.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::process::{Run, on_path};

/// Downloads a Debian package, without its dependencies, and unpacks it in `folder`. apt keeps its
/// lists there too, since it may not write to the system's.
pub fn unpack_debian_package(name: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join("lists/partial"))?;
    for args in [&["update"][..], &["download", name]] {
        Command::new("apt-get")
            .arg("-qq")
            .arg(format!("-oDir::State::Lists={}/lists", folder.display()))
            .arg(format!("-oDir::Cache={}", folder.display()))
            .args(args)
            .current_dir(folder)
            .run()?;
    }
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "deb") {
            Command::new("dpkg-deb")
                .arg("--extract")
                .args([&path, folder])
                .run()?;
        }
    }
    Ok(fs::remove_dir_all(folder.join("lists"))?)
}

/// The folder of an environment with these conda-forge packages, which is made on first use.
/// `None` if it has yet to be made and there is no micromamba.
pub fn conda_environment(name: &str, packages: &[String]) -> Result<Option<PathBuf>> {
    let cache = cache()?;
    let prefix = cache.join(name);
    let lock = fs::File::create(cache.join("lock"))?;
    lock.lock()?;
    // This file marks a finished installation. One that was interrupted is made again.
    let finished = prefix.join(".installed");
    if !finished.is_file() {
        let Some(micromamba) = on_path("micromamba") else {
            return Ok(None);
        };
        eprintln!("Installing {} in {}", packages.join(" "), prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        Command::new(micromamba)
            .args([
                "create",
                "--yes",
                "--quiet",
                "--override-channels",
                "--channel=conda-forge",
            ])
            .arg("--root-prefix")
            .arg(cache.join("micromamba"))
            .arg("--prefix")
            .arg(&prefix)
            .args(packages)
            .run()?;
        fs::write(finished, "")?;
    }
    Ok(Some(prefix))
}

/// The folder in which tools are installed.
pub fn cache() -> Result<PathBuf> {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let folder = set("GPRINT_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(Path::new(&set("XDG_CACHE_HOME")?).join("gprint")))
        .or_else(|| Some(Path::new(&set("HOME")?).join(".cache/gprint")))
        .context("set GPRINT_CACHE to a folder in which tools may be installed")?;
    fs::create_dir_all(&folder)
        .with_context(|| format!("could not create {}", folder.display()))?;
    Ok(std::path::absolute(folder)?)
}
