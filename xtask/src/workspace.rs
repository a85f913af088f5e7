//! The workspace's packages, as cargo describes them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::process::{Run, cargo};

#[derive(Deserialize)]
pub struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    #[serde(rename = "target_directory")]
    pub target: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<Target>,
    pub default_run: Option<String>,
    manifest_path: PathBuf,
    publish: Option<Vec<String>>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    kind: Vec<String>,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    gprint: KernelSettings,
}

/// A kernel crate's `[package.metadata.gprint]`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct KernelSettings {
    /// Whether the crate holds no kernel, only functions that other crates' kernels call.
    pub library: bool,
    /// Whether only rust-cuda can compile the crate.
    pub rust_cuda_only: bool,
    /// Whether to build the crate with line information, as the programs that use it do.
    pub line_info: bool,
    /// The architecture to build for, if the programs that use the crate name one.
    pub arch: Option<String>,
    /// Sets of features to build with, besides the default set.
    pub feature_sets: Vec<Vec<String>>,
    /// The most registers and stack that each named kernel may use, with default features.
    pub budgets: BTreeMap<String, Resources>,
    /// The most that that build's cubin may take.
    pub cubin_bytes: Option<u64>,
    /// Log calls that must leave no trace when they are compiled out.
    pub compiled_out: Vec<CompiledOut>,
}

/// A pair of kernels that differ by a log call. With `feature`, which removes the call, `kernel`
/// must have the same instructions as `like`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompiledOut {
    pub feature: String,
    pub kernel: String,
    pub like: String,
}

/// The registers and stack that ptxas allots to each thread of a kernel.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Resources {
    pub registers: u32,
    /// In bytes.
    pub stack: u32,
}

impl Workspace {
    /// Reads the workspace that holds the current folder, and makes its root the current folder.
    pub fn load() -> Result<Self> {
        let workspace = Self::at(Path::new("."))?;
        std::env::set_current_dir(&workspace.root)?;
        Ok(workspace)
    }

    /// Reads the workspace that holds `folder`.
    pub fn at(folder: &Path) -> Result<Self> {
        let mut metadata = cargo("metadata --no-deps --format-version=1");
        let json = metadata.current_dir(folder).read()?;
        serde_json::from_str(&json).context("could not read the packages' metadata")
    }

    pub fn package(&self, name: &str) -> Result<&Package> {
        self.packages
            .iter()
            .find(|package| package.name == name)
            .with_context(|| format!("the workspace has no package {name}"))
    }

    pub fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(|package| package.is_published())
    }

    /// The crates under kernels/ that upstream rustc compiles.
    pub fn kernel_crates(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| {
            package.folder().starts_with(self.root.join("kernels"))
                && !package.settings().rust_cuda_only
        })
    }

    /// The target folder for kernels. It is the one that build scripts use, so that `core` is
    /// compiled for the GPU only once.
    pub fn kernel_target(&self) -> PathBuf {
        self.target.join("gprint")
    }

    /// Makes the target folder for projects outside the workspace. They share it and keep it, so that
    /// other people's crates are compiled only once.
    pub fn outside_target(&self) -> Result<PathBuf> {
        self.share_kernel_target("outside")?;
        Ok(self.target.join("outside"))
    }

    /// Makes a project whose target folder is `folder`, within ours, compile its kernels in ours. It
    /// then finds `core` compiled for the GPU already, which takes most of a minute each time.
    pub fn share_kernel_target(&self, folder: &str) -> Result<()> {
        let (folder, ours) = (self.target.join(folder), self.kernel_target());
        [&folder, &ours]
            .into_iter()
            .try_for_each(std::fs::create_dir_all)?;
        match std::os::unix::fs::symlink(ours, folder.join("gprint")) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            linked => Ok(linked?),
        }
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path
            .parent()
            .expect("a manifest is a file in a folder")
    }

    pub fn is_published(&self) -> bool {
        self.publish.is_none()
    }

    pub fn settings(&self) -> KernelSettings {
        self.metadata
            .as_ref()
            .map(|metadata| metadata.gprint.clone())
            .unwrap_or_default()
    }

    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        self.features
            .keys()
            .map(String::as_str)
            .filter(|&name| name != "default")
    }

    /// The features that add support for another library, such as `glam` and `cust`.
    pub fn library_features(&self) -> impl Iterator<Item = &str> {
        let adds_dependency = |entry: &String| entry.starts_with("dep:");
        self.feature_names()
            .filter(move |name| self.features[*name].iter().any(adds_dependency))
    }

    pub fn targets_of(&self, kinds: &[&str]) -> Vec<&Target> {
        self.targets
            .iter()
            .filter(|target| kinds.contains(&target.kind()))
            .collect()
    }
}

impl Target {
    /// `lib`, `bin`, `test` and so on.
    pub fn kind(&self) -> &str {
        &self.kind[0]
    }
}
