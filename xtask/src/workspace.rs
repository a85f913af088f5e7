//! The workspace's packages, as cargo describes them.

use std::collections::BTreeMap;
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
    /// It holds no kernel, only functions that other crates' kernels call.
    pub library: bool,
    /// Upstream rustc can't compile it.
    pub rust_cuda_only: bool,
    /// Its programs build it with line information.
    pub line_info: bool,
    /// Builds to make besides the one with default features.
    pub feature_sets: Vec<Vec<String>>,
    /// What kernels may use, by name, in the build with default features.
    pub budgets: BTreeMap<String, Resources>,
    /// Log calls that must leave no trace when they are compiled out.
    pub compiled_out: Vec<CompiledOut>,
}

/// With `feature`, `kernel` must have the instructions that `like` has by default.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompiledOut {
    pub feature: String,
    pub kernel: String,
    pub like: String,
}

/// What ptxas gives each thread of a kernel.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Resources {
    pub registers: u32,
    /// In bytes.
    pub stack: u32,
}

impl Workspace {
    /// Also makes the workspace's root the current folder.
    pub fn load() -> Result<Self> {
        let json = cargo("metadata --no-deps --format-version=1").read()?;
        let workspace: Self =
            serde_json::from_str(&json).context("could not read the packages' metadata")?;
        std::env::set_current_dir(&workspace.root)?;
        Ok(workspace)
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
            .filter(|package| package.publish.is_none())
    }

    /// The crates under kernels/ that upstream rustc compiles.
    pub fn kernel_crates(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| {
            package.folder().starts_with(self.root.join("kernels"))
                && !package.settings().rust_cuda_only
        })
    }

    /// Where `gprint_build::Builder` works by default in a build script, so that `core` is
    /// compiled once for all.
    pub fn kernel_target(&self) -> PathBuf {
        self.target.join("gprint")
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path
            .parent()
            .expect("a manifest is a file in a folder")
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
