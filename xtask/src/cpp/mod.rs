//! The C, C++ and CUDA code: its checks, its example, and its part of a bundle. All of it is built with
//! CMake against an installed gprint, as a user's project is.

mod lint;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::dist::{self, Profile};
use crate::process::{Run, on_path};
use crate::workspace::Workspace;
use crate::{checks, driver, ptx, tools};

pub const EXAMPLE: &str = "examples/cpp";
const TESTS: &str = "tests/cpp";
/// The architecture that CUDA 13 compiles for and every later GPU can load.
const ANY_GPU: &str = "-DCMAKE_CUDA_ARCHITECTURES=75";

/// CMake, with the prefix in which it finds gprint.
pub struct Cmake {
    prefix: PathBuf,
    /// The folder of [`tools::cpp`].
    tools: PathBuf,
}

impl Cmake {
    fn new(prefix: PathBuf) -> Result<Self> {
        let tools = tools::cpp()?;
        Ok(Self { prefix, tools })
    }

    fn configure(&self, source: &Path, build: &Path) -> Result<Command> {
        let mut cmake = Command::new("cmake");
        cmake.args(["-GNinja", "--log-level=WARNING", "--no-warn-unused-cli"]);
        cmake.arg("-S").arg(source).arg("-B").arg(build);
        cmake.arg(format!(
            "-DCMAKE_PREFIX_PATH={};{}",
            self.prefix.display(),
            self.tools.display()
        ));
        // Named now, since Octave's folder may come to the PATH, and has compilers of its own.
        for (variable, program) in [("CC", "cc"), ("CXX", "c++")] {
            let found = std::env::var_os(variable).or_else(|| Some(on_path(program)?.into()));
            cmake.env(
                variable,
                found.with_context(|| format!("there is no `{program}`; install g++ or clang"))?,
            );
        }
        Ok(cmake)
    }

    /// A command that runs the tests of a build, with the installed viewer on its PATH.
    fn ctest(&self, build: &Path) -> Result<Command> {
        let mut ctest = Command::new("ctest");
        ctest.args(["--output-on-failure", "--no-tests=error", "--parallel"]);
        ctest.arg(cores().to_string()).arg("--test-dir").arg(build);
        tools::put_first_on_path(&mut ctest, self.prefix.join("bin"))?;
        Ok(ctest)
    }

    /// Builds the example of the checkout at `root` for the emulator, and checks what it prints.
    pub fn check_example(&self, root: &Path, build: &Path) -> Result<()> {
        self.configure(&root.join(EXAMPLE), build)?
            .args(["-DEMULATE=ON", "-DGPRINT_STATIC=ON"])
            .run()?;
        compile(build).run()?;
        let printed = Command::new(build.join("demo")).read()?;
        // `std::format` writes NaN in lower case. The later one is `GDISP`'s.
        let in_rust = fs::read_to_string(root.join("examples/tests/demo.txt"))?;
        ensure!(
            printed == in_rust.replacen("NaN", "nan", 1),
            "the C++ example should print what the Rust one does, and printed:\n{printed}"
        );
        Ok(())
    }

    /// Builds tests/cpp with nvcc, and with the example kernels in Rust for the test that mixes both.
    fn build_gpu_tests(
        &self,
        workspace: &Workspace,
        build: &Path,
        architectures: &str,
    ) -> Result<()> {
        const KERNELS: &str = "example-kernels";
        ptx::build(workspace, &[KERNELS.into()])?;
        let rust = workspace.target.join(format!("ptx/{KERNELS}.ptx"));
        self.configure(Path::new(TESTS), build)?
            .args(["-DGPRINT_TEST_GPU=ON", architectures])
            .arg(format!("-DGPRINT_TEST_RUST_PTX={}", rust.display()))
            .run()?;
        compile(build).run()
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn compile(build: &Path) -> Command {
    let mut cmake = Command::new("cmake");
    cmake
        .arg("--build")
        .arg(build)
        .arg(format!("-j{}", cores()));
    cmake
}

fn folder(workspace: &Workspace, name: &str) -> PathBuf {
    workspace.target.join("cpp").join(name)
}

/// Installs the debug build that the other checks make. Naming a test gives it their features too.
pub fn install_for_tests(workspace: &Workspace, prefix: PathBuf) -> Result<Cmake> {
    let cmake = Cmake::new(prefix)?;
    checks::on_the_workspace(
        workspace,
        "build --lib --bin=gprint --bin=gprint-emucc --bin=gprint-rustc --test=headers",
    )
    .run()?;
    dist::install_built(workspace, &cmake.prefix, Profile::Debug)?;
    Ok(cmake)
}

/// The check `cpp`, which needs no GPU. Without gdb, Octave or a toolkit it does the rest, and then gives
/// [`tools::Missing`].
pub fn check(workspace: &Workspace) -> Result<()> {
    let cmake = install_for_tests(workspace, folder(workspace, "prefix"))?;
    let toolkit = tools::if_available(tools::toolkit())?;
    lint::format()?;

    let build = folder(workspace, "emulator");
    let (mut configure, mut ctest) = (
        cmake.configure(Path::new(TESTS), &build)?,
        cmake.ctest(&build)?,
    );
    let provided = [&mut configure, &mut ctest].map(|command| tools::OCTAVE.provide_to(command));
    let octave = tools::if_available(provided.into_iter().collect::<Result<()>>())?;
    let gdb = tools::if_available(tools::GDB.provide_to(&mut ctest))?;
    if gdb.is_err() {
        ctest.args(["-E", "suite"]);
    }
    configure.run()?;
    compile(&build).run()?;
    ctest.run()?;

    compare_with_std_format(workspace, toolkit.as_deref().ok())?;
    use_moved_prefix(workspace, toolkit.is_ok())?;
    if toolkit.is_ok() && octave.is_ok() {
        let mex = folder(workspace, "mex");
        let mut configure = cmake.configure(Path::new("examples/mex"), &mex)?;
        tools::OCTAVE.provide_to(configure.arg(ANY_GPU))?;
        configure.run()?;
        compile(&mex).run()?;
    }
    lint::tidy(&build, &cmake.prefix, toolkit.as_deref().ok())?;
    gdb.context("the suite (the rest passed)")?;
    octave.context("the MEX example (the rest passed)")?;
    toolkit.context("nvcc, and clang-tidy of the GPU's code (the rest passed)")?;
    Ok(())
}

/// Holds the host's text to `snprintf` and `std::format`. conda-forge's toolkit has a g++ that is new
/// enough for the second; with an older one, the test says that it skipped that.
fn compare_with_std_format(workspace: &Workspace, toolkit: Option<&Path>) -> Result<()> {
    let mut test = checks::on_the_workspace(workspace, "test --lib");
    let name = format!("bin/{}-conda-linux-gnu-g++", std::env::consts::ARCH);
    let compiler = toolkit.map(|toolkit| toolkit.join(name));
    if std::env::var_os("GPRINT_TEST_CXX").is_none() {
        test.envs(
            compiler
                .filter(|path| path.is_file())
                .map(|path| ("GPRINT_TEST_CXX", path)),
        );
    }
    test.args(["--", "--ignored", "text::against_cpp"]).run()
}

/// Installs gprint outside the checkout, moves it, and builds programs from there: the example with
/// CMake, and a C program with pkg-config.
fn use_moved_prefix(workspace: &Workspace, has_nvcc: bool) -> Result<()> {
    let outside = tempfile::tempdir()?;
    let at = |name: &str| outside.path().join(name);
    dist::install_built(workspace, &at("installed"), Profile::Debug)?;
    fs::rename(at("installed"), at("moved"))?;
    let cmake = Cmake::new(at("moved"))?;

    cmake.check_example(&workspace.root, &at("emulator"))?;
    if has_nvcc {
        let strict = "-DCMAKE_CUDA_FLAGS=--Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror";
        let mut gpu = cmake.configure(Path::new(EXAMPLE), &at("gpu"))?;
        gpu.args([ANY_GPU, strict, "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON"]);
        gpu.arg("-DCMAKE_CUDA_SEPARABLE_COMPILATION=ON").run()?;
        compile(&at("gpu")).run()?;
    }

    let mut pkg_config = Command::new("pkg-config");
    pkg_config.env("PKG_CONFIG_PATH", at("moved/lib/pkgconfig"));
    let flags = pkg_config.args(["--cflags", "--libs", "gprint"]).read()?;
    let mut cc = Command::new("cc");
    cc.arg(Path::new(TESTS).join("host/plain.c"))
        .args(flags.split_whitespace());
    cc.arg("-o").arg(at("plain")).run()?;
    Command::new(at("plain"))
        .env("LD_LIBRARY_PATH", at("moved/lib"))
        .run()
}

/// The C++ part of the check `gpu`.
pub fn test_on_the_gpu(workspace: &Workspace) -> Result<()> {
    let cmake = install_for_tests(workspace, folder(workspace, "prefix"))?;
    let build = folder(workspace, "gpu");
    cmake.build_gpu_tests(workspace, &build, "-DCMAKE_CUDA_ARCHITECTURES=native")?;
    cmake.ctest(&build)?.run()
}

/// Replaces `part` with the tests for a GPU, and the libraries that they load.
pub fn bundle(workspace: &Workspace, part: &Path) -> Result<()> {
    let (cmake, build) = (
        Cmake::new(folder(workspace, "release-prefix"))?,
        folder(workspace, "bundle"),
    );
    tools::toolkit()?;
    dist::install(workspace, &cmake.prefix, Profile::Release)?;
    cmake.build_gpu_tests(workspace, &build, ANY_GPU)?;
    if part.exists() {
        fs::remove_dir_all(part)?;
    }
    let mut install = Command::new("cmake");
    install
        .arg("--install")
        .arg(build)
        .arg("--strip")
        .arg("--prefix")
        .arg(part)
        .read()
        .map(drop)
}

pub fn demo(workspace: &Workspace, args: &[String]) -> Result<()> {
    let cmake = Cmake::new(folder(workspace, "prefix"))?;
    dist::install(workspace, &cmake.prefix, Profile::Debug)?;
    let emulates = match driver::find_supported() {
        Ok(_) => tools::toolkit().map(|_| false)?,
        Err(missing) => {
            eprintln!("Building for the emulator: {missing}.");
            true
        }
    };
    let build = folder(
        workspace,
        if emulates {
            "demo-emulator"
        } else {
            "demo-gpu"
        },
    );
    cmake
        .configure(Path::new(EXAMPLE), &build)?
        .arg(format!("-DEMULATE={emulates}"))
        .run()?;
    compile(&build).run()?;
    Command::new(build.join("demo")).args(args).run()
}
