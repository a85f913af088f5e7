//! One kernel crate's build.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::arch::{self, Arch};
use crate::messages::Messages;
use crate::{Error, Toolchain, inputs, line_info, toolchain};

/// Compiles a kernel crate to PTX, always with its `release` profile.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    crate_dir: PathBuf,
    arch: String,
    features: Vec<String>,
    default_features: bool,
    line_info: bool,
    output: Option<PathBuf>,
    target_dir: Option<PathBuf>,
}

impl Builder {
    /// Starts a build of the library crate in this folder. In a build script, a relative path
    /// starts at the script's own package.
    pub fn new(crate_dir: impl Into<PathBuf>) -> Self {
        Self {
            crate_dir: crate_dir.into(),
            arch: arch::DEFAULT.to_owned(),
            features: Vec::new(),
            default_features: true,
            line_info: false,
            output: None,
            target_dir: None,
        }
    }

    /// The oldest GPU to run on, as `sm_80`, `compute_80` or `8.0`: `sm_70` or later. The default,
    /// `sm_75`, runs on every GPU from Turing on.
    pub fn arch(mut self, arch: impl Into<String>) -> Self {
        self.arch = arch.into();
        self
    }

    /// Turns on cargo features of the kernel crate, or as `gprint-device/off` of a dependency.
    pub fn features(mut self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.features.extend(features.into_iter().map(Into::into));
        self
    }

    /// Whether the kernel crate's default features are on. They are by default.
    pub fn default_features(mut self, on: bool) -> Self {
        self.default_features = on;
        self
    }

    /// Whether to record Rust files and lines for cuda-gdb, compute-sanitizer and Nsight Compute,
    /// as nvcc's `-lineinfo` does. The code stays optimised. Off by default.
    pub fn line_info(mut self, on: bool) -> Self {
        self.line_info = on;
        self
    }

    /// The file to write. In a build script, a relative path starts at `OUT_DIR`. The default is
    /// the library's name with `.ptx`, there or else in the current folder.
    pub fn output(mut self, file: impl Into<PathBuf>) -> Self {
        self.output = Some(file.into());
        self
    }

    /// Where to keep intermediate files. The default is `gprint` in the target folder of the build
    /// script's cargo, so that all its profiles and packages compile `core` once; outside a build
    /// script it is the kernel crate's `target/gprint`.
    pub fn target_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.target_dir = Some(folder.into());
        self
    }

    /// Compiles the crate and returns the path of its PTX. In a build script, also tells cargo to
    /// run the script again when a file of the crate or of its local dependencies changes.
    ///
    /// # Errors
    ///
    /// If a setting is wrong, no toolchain can compile to PTX, or the crate doesn't compile or has no kernel.
    pub fn build(&self) -> Result<PathBuf, Error> {
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let arch = Arch::parse(&self.arch)?;
        let manifest = absolute(&self.crate_dir.join("Cargo.toml"))?;
        if !manifest.is_file() {
            return Err(Error::NoCrate { manifest });
        }
        let toolchain = Toolchain::find()?;
        // Refuse an architecture that rustc doesn't know. rustc itself would only warn.
        if !toolchain.knows_arch(&arch.name()) {
            return Err(Error::UnknownArch {
                arch: self.arch.clone(),
            });
        }

        let target_dir = absolute(&self.choose_target_dir(out_dir.as_deref()))?;
        // Lock the folder until the PTX has been read. Another build of this crate, with other
        // settings, would overwrite it as soon as cargo let go of its own lock.
        let _lock = lock(&target_dir)?;
        let mut cargo = self.command(&toolchain, &arch, &manifest, &target_dir);
        let workspace = out_dir
            .as_ref()
            .and_then(|_| workspace_of(Path::new("Cargo.toml")));
        // Make `file!()` start at the program's workspace, as it does on the emulator.
        let root = workspace.as_deref().and_then(Path::parent);
        cargo.args(root.map(|root| format!("-Zroot-dir={}", root.display())));
        let (built, manifests) = compile(cargo, &manifest, workspace)?;
        let mut ptx = fs::read_to_string(&built).map_err(Error::io("read", &built))?;
        if self.line_info {
            ptx = line_info::ptx_with_lines(&toolchain, &arch, &built, &ptx)?;
        }
        if !ptx.contains(".entry ") {
            return Err(Error::NoKernel { manifest });
        }

        if out_dir.is_some() {
            println!("cargo::rerun-if-env-changed={}", toolchain::VARIABLE);
            for input in inputs::of(&built, &manifests)? {
                if !input.starts_with(toolchain.sysroot()) && !input.starts_with(&target_dir) {
                    println!("cargo::rerun-if-changed={}", input.display());
                }
            }
        }
        let name = self
            .output
            .as_deref()
            .or(built.file_name().map(Path::new))
            .unwrap_or(&built);
        let output = absolute(&out_dir.unwrap_or_default().join(name))?;
        if let Some(folder) = output.parent() {
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        fs::write(&output, crate::narrow_stores::make_explicit(&ptx))
            .map_err(Error::io("write", &output))?;
        Ok(output)
    }

    fn choose_target_dir(&self, out_dir: Option<&Path>) -> PathBuf {
        match (&self.target_dir, out_dir) {
            (Some(folder), _) => folder.clone(),
            (None, Some(out_dir)) => {
                // Cargo leaves this file at the top of its target folder.
                let top = out_dir
                    .ancestors()
                    .find(|folder| folder.join(".rustc_info.json").is_file());
                top.unwrap_or(out_dir).join("gprint")
            }
            (None, None) => self.crate_dir.join("target/gprint"),
        }
    }

    fn command(
        &self,
        toolchain: &Toolchain,
        arch: &Arch,
        manifest: &Path,
        target_dir: &Path,
    ) -> Command {
        let mut cargo = toolchain.cargo("rustc");
        cargo
            .args([
                "--release",
                "--lib",
                "--crate-type=cdylib",
                "--message-format=json",
            ])
            .arg("--manifest-path")
            .arg(manifest)
            .args(["--features", &self.features.join(",")])
            .args((!self.default_features).then_some("--no-default-features"))
            .env(
                "CARGO_ENCODED_RUSTFLAGS",
                toolchain.rustflags(arch).join("\x1f"),
            )
            // Use folders of our own. The cargo that runs the build script holds a lock on its own
            // until the script ends, so sharing them would deadlock.
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_BUILD_BUILD_DIR", target_dir)
            // Allow line numbers at most. More debug information would mark the PTX as `debug`, and
            // ptxas would not optimise it.
            .env(
                "CARGO_PROFILE_RELEASE_DEBUG",
                if self.line_info {
                    "line-directives-only"
                } else {
                    "none"
                },
            )
            // LTO drops the unused parts of `core` early. Without it, the linker optimises them all.
            .env("CARGO_PROFILE_RELEASE_LTO", "fat");
        cargo
    }
}

/// Runs cargo, and returns the PTX file and the manifests of the local crates in it. `workspace` is
/// the program's root manifest.
fn compile(
    mut cargo: Command,
    manifest: &Path,
    workspace: Option<PathBuf>,
) -> Result<(PathBuf, Vec<PathBuf>), Error> {
    let failed_to_run = Error::io("run", Path::new(cargo.get_program()));
    let output = cargo
        .stderr(Stdio::inherit())
        .output()
        .map_err(failed_to_run)?;
    let messages = Messages::read(&String::from_utf8_lossy(&output.stdout));
    eprint!("{}", messages.diagnostics);
    let manifest = manifest.to_owned();
    match (messages.ptx, workspace) {
        (Some(ptx), _) if output.status.success() => Ok((ptx, messages.manifests)),
        // With no message at all, cargo stopped before it compiled anything.
        (_, Some(workspace)) if output.stdout.is_empty() && lacks_patch(&manifest, &workspace) => {
            Err(Error::Unpatched {
                manifest,
                workspace,
            })
        }
        _ => Err(messages.known_error.unwrap_or(Error::Compile { manifest })),
    }
}

/// The root manifest of the workspace of the package with this manifest.
fn workspace_of(manifest: &Path) -> Option<PathBuf> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    cargo.args(["locate-project", "--workspace", "--message-format=plain"]);
    let root = toolchain::stdout_of(cargo.arg("--manifest-path").arg(manifest)).ok()?;
    Some(root.trim_end().into())
}

/// Whether the workspace with this root manifest has a `[patch]` that the kernel crate doesn't get.
/// Cargo applies a patch to a path dependency in the program's build, but not in a build of its own.
fn lacks_patch(kernels: &Path, workspace: &Path) -> bool {
    let is_patch = |line: &str| line.trim_start().starts_with("[patch");
    fs::read_to_string(workspace).is_ok_and(|text| text.lines().any(is_patch))
        && workspace_of(kernels).is_some_and(|own| own != workspace)
}

fn lock(target_dir: &Path) -> Result<File, Error> {
    fs::create_dir_all(target_dir).map_err(Error::io("create", target_dir))?;
    let path = target_dir.join(".gprint-lock");
    let file = File::create(&path).map_err(Error::io("create", &path))?;
    file.lock().map_err(Error::io("lock", &path))?;
    Ok(file)
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    path::absolute(path).map_err(Error::io("find", path))
}
