//! Runs the host's compiler.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::options::{Goal, Options};
use crate::tokens::Tokens;
use crate::{functions, lacking, translate};

/// nvcc's default.
const DEFAULT_ARCH: u32 = 75;
/// What kernels count on, and lines for reports.
const LIKE_NVCC: &str =
    "-g -fno-strict-aliasing -fwrapv -ffp-contract=off -Wno-unknown-pragmas -U_FORTIFY_SOURCE";
const CHECKS: &str =
    "-fsanitize=thread,alignment,shift-exponent,float-cast-overflow,integer-divide-by-zero";
/// The passes that are turned off would move an access out of its branch, or away from its line.
const CHECKS_OF_GCC: &str = "-fsanitize=bounds --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0 -Wno-tsan \
    -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset -fno-tree-loop-im -fno-tree-sink -fno-ipa-modref";
const CHECKS_OF_CLANG: &str = "-fsanitize=array-bounds -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-func-entry-exit=0 \
    -mllvm -tsan-instrument-read-before-write -fno-optimize-sibling-calls";
const LINK_HOOKS: &str = "-Wl,-u,gprint_detail_watch,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_Znam";

pub struct Compiler<'a> {
    options: &'a Options,
    prefix: PathBuf,
    pub scratch: TempDir,
}

impl<'a> Compiler<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let prefix = env::current_exe()?
            .ancestors()
            .nth(2)
            .unwrap_or(Path::new("/"))
            .to_owned();
        let headers = prefix.join("include/gprint/emulator");
        if !headers.is_dir() {
            return Err(Error::NotInstalled(headers));
        }
        let scratch = tempfile::tempdir()?;
        lacking::write_headers(scratch.path())?;
        Ok(Self {
            options,
            prefix,
            scratch,
        })
    }

    fn program(&self) -> Command {
        let named = self.options.compiler.as_ref().map(PathBuf::from);
        // nvcc's -ccbin may name a folder.
        Command::new(named.map_or("c++".into(), |path| {
            if path.is_dir() {
                path.join("g++")
            } else {
                path
            }
        }))
    }

    pub fn run(&self, command: &mut Command) -> Result<Output> {
        if self.options.is_verbose {
            eprintln!("#$ {command:?}");
        }
        let program = command.get_program().to_string_lossy().into_owned();
        let output = command
            .output()
            .map_err(|cause| Error::NoCompiler(program, cause))?;
        io::stderr().write_all(&output.stderr)?;
        Ok(output)
    }

    pub fn succeed(&self, command: &mut Command) -> Result<Vec<u8>> {
        let output = self.run(command)?;
        output
            .status
            .success()
            .then_some(output.stdout)
            .ok_or(Error::Compiler)
    }

    /// The compiler with the user's flags. The emulator's headers come ahead of any toolkit's.
    fn with_flags(&self, is_c: bool) -> Command {
        let mut command = self.program();
        command
            .args(["-DGPRINT_EMULATOR", "-I"])
            .arg(self.scratch.path());
        command.arg(format!("-DGPRINT_EMULATED_ARCH={}", self.arch()));
        for folder in ["include/gprint/emulator", "include"] {
            command.arg("-isystem").arg(self.prefix.join(folder));
        }
        let is_toolkit = |flag: &str| {
            flag.strip_prefix("-I")
                .is_some_and(|folder| Path::new(folder).join("crt/host_config.h").exists())
        };
        let is_too_old = |flag: &str| {
            flag.starts_with("-std=")
                && (is_c
                    || ["98", "03", "11", "14"]
                        .iter()
                        .any(|year| flag.ends_with(year)))
        };
        command.arg(if is_c { "-xc" } else { "-std=gnu++17" });
        command.args(
            self.options
                .flags
                .iter()
                .filter(|flag| !is_toolkit(flag) && !is_too_old(flag)),
        );
        command
    }

    fn arch(&self) -> u32 {
        self.options.arch.unwrap_or(DEFAULT_ARCH)
    }

    /// The flags that write a file of dependencies, with nvcc's defaults.
    fn dependencies(&self, object: &Path) -> Vec<String> {
        let mut flags = self.options.dependencies.clone();
        for (flag, path) in [("-MF", object.with_extension("d")), ("-MT", object.into())] {
            if !flags.is_empty()
                && self.options.goal != Goal::Text
                && !flags.iter().any(|given| given == flag)
            {
                flags.extend([flag.into(), path.display().to_string()]);
            }
        }
        flags
    }

    fn for_cuda(&self) -> Command {
        let mut command = self.with_flags(false);
        command.args(LIKE_NVCC.split(' ')).arg(
            match (self.options.is_debug, self.options.is_unchecked) {
                (true, _) => "-O0",
                (false, false) => "-O1",
                (false, true) => "-O2",
            },
        );
        command.args((!self.options.is_unchecked).then_some(CHECKS));
        command
    }

    pub fn preprocessor(&self, source: &str, is_for_device: bool) -> Command {
        let (bare, mut command) = (self.for_cuda(), self.program());
        // It comes ahead of the user's own -include, as CUDA's header does.
        command
            .args([
                "-E",
                "-DGPRINT_DETAIL_UNEDITED",
                "-include",
                "gprint_emulator/unedited.cuh",
            ])
            .args(bare.get_args());
        command
            .args(is_for_device.then(|| format!("-DGPRINT_DETAIL_DEVICE_PASS={}0", self.arch())));
        command.args(["-xc++", source]);
        command
    }

    pub fn compile_cuda(&self, source: &str, object: &Path) -> Result<()> {
        let device = self.succeed(
            self.preprocessor(source, true)
                .args(self.dependencies(object)),
        )?;
        let host = self.succeed(self.preprocessor(source, false).arg("-w"))?;
        let merged = functions::merge(&Tokens::new(&device), &Tokens::new(&host));
        let (tokens, translated) = (
            Tokens::new(&merged),
            self.scratch.path().join("translated.ii"),
        );
        fs::write(&translated, translate::translate(&tokens)?)?;

        let mut command = self.for_cuda();
        let is_clang = tokens
            .all
            .iter()
            .any(|token| token.text == b"gprint_detail_is_clang");
        if !self.options.is_unchecked {
            command.args(
                if is_clang {
                    CHECKS_OF_CLANG
                } else {
                    CHECKS_OF_GCC
                }
                .split_whitespace(),
            );
        }
        command.args(is_clang.then_some("-Qunused-arguments"));
        let output = self.run(command.arg("-c").arg(translated).arg("-o").arg(object))?;
        for name in lacking::names_in(&String::from_utf8_lossy(&output.stderr), &tokens) {
            eprintln!(
                "gprint-emucc: if `{name}` is CUDA's, the emulator lacks it; put what needs it under #ifndef GPRINT_EMULATOR"
            );
        }
        output.status.success().then_some(()).ok_or(Error::Compiler)
    }

    /// A file with no kernel.
    pub fn compile_host(&self, source: &str, object: &Path) -> Result<()> {
        let mut command = self.with_flags(source.ends_with(".c"));
        // CMake has chosen its own level.
        command.args(
            (!self.options.is_debug
                && !self.options.flags.iter().any(|flag| flag.starts_with("-O")))
            .then_some("-O2"),
        );
        command
            .args(self.dependencies(object))
            .args(["-g", "-c", source, "-o"])
            .arg(object);
        self.succeed(&mut command).map(drop)
    }

    pub fn link(&self, inputs: &[PathBuf], output: &Path) -> Result<()> {
        let (mut command, lib) = (self.program(), self.prefix.join("lib"));
        command.args(
            self.options
                .flags
                .iter()
                .filter(|flag| !flag.starts_with("-i")),
        );
        command
            .args(inputs)
            .arg("-o")
            .arg(output)
            .args(["-Wl,-z,max-page-size=65536", "-pthread"]);
        if !self.options.is_unchecked {
            command.arg(LINK_HOOKS).arg(lib.join("libgprint_hooks.a"));
        }
        command
            .arg(lib.join("libgprint.so"))
            .args(["-Xlinker", "-rpath", "-Xlinker"])
            .arg(lib);
        self.succeed(command.stdout(Stdio::inherit())).map(drop)
    }
}
