//! Compiles small crates for real. These tests need a toolchain that can compile to PTX, so they
//! are ignored by default; `cargo xtask test` runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gprint_build::{Builder, Error};

const HEAD: &str = "#![no_std]\n#![feature(abi_ptx)]\n";
const HANDLER: &str = "#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
const KERNEL: &str = r#"
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn store(out: *mut u32) {
    unsafe { *out = if cfg!(feature = "other") { 7654321 } else { 1234567 } }
}"#;

const BUILD_DEPENDENCY: &str = concat!(
    "[build-dependencies]\ngprint-build.path = '",
    env!("CARGO_MANIFEST_DIR"),
    "'\n"
);

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel crates")
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn package(name: &str, more: &str) -> PathBuf {
    let folder = scratch().join(name);
    let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n{more}");
    write(&folder.join("Cargo.toml"), &manifest);
    folder
}

/// Its profile holds settings that are meant for a host and would spoil the PTX.
fn kernel_crate(name: &str, source: &[&str]) -> Builder {
    let folder = package(
        name,
        &format!(
            "[features]\nother = []\n[profile.release]\ndebug = true\npackage.{name}.strip = true"
        ),
    );
    write(&folder.join("src/lib.rs"), &source.concat());
    Builder::new(&folder)
        .target_dir(scratch().join("target/gprint"))
        .output(folder.join("out/kernel.ptx"))
}

fn ptx(builder: Builder) -> String {
    fs::read_to_string(builder.build().unwrap()).unwrap()
}

/// A package whose build script can use gprint-build.
fn program(name: &str) -> PathBuf {
    package(name, BUILD_DEPENDENCY)
}

fn try_cargo_run(program: &Path, variables: &[(&str, &str)]) -> Output {
    Command::new(env!("CARGO"))
        .args(["run", "--color=never"])
        .current_dir(program)
        .env("CARGO_TARGET_DIR", scratch().join("target"))
        // The GPU's compiler fails on this flag, should it get there.
        .env("RUSTFLAGS", "-Clink-arg=-Wl,--as-needed")
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}

/// Returns the program's stdout, and whether it was compiled again.
fn cargo_run(program: &Path, variables: &[(&str, &str)]) -> (String, bool) {
    let output = try_cargo_run(program, variables);
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    let stdout = String::from_utf8(output.stdout).unwrap();
    (stdout, stderr.contains("Compiling "))
}

#[test]
fn a_missing_crate_is_named() {
    let error = Builder::new("no/such/crate").build().unwrap_err();
    assert!(
        matches!(&error, Error::NoCrate { manifest, .. } if manifest.ends_with("no/such/crate/Cargo.toml"))
    );
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn features_change_the_ptx_and_change_it_back() {
    let builder = kernel_crate("features", &[HEAD, HANDLER, KERNEL]);
    let plain = ptx(builder.clone());
    assert!(
        plain.contains(".target sm_75\n")
            && plain.contains(".entry store(")
            && plain.contains("1234567"),
        "{plain}"
    );
    assert!(!plain.contains(".loc"), "{plain}");
    assert!(ptx(builder.clone().features(["other"])).contains("7654321"));
    assert_eq!(ptx(builder), plain);
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn line_info_names_the_source_on_the_oldest_architecture() {
    let ptx = ptx(kernel_crate("lines", &[HEAD, HANDLER, KERNEL])
        .arch("7.0")
        .line_info(true));
    assert!(
        ptx.contains(".target sm_70\n") && !ptx.contains(".version 6.0\n"),
        "{ptx}"
    );
    assert!(
        ptx.contains(".loc\t1 7 ") && ptx.contains("src/lib.rs"),
        "{ptx}"
    );
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn each_mistake_has_its_own_error() {
    let error = |name, source: &[&str]| kernel_crate(name, source).build().unwrap_err();
    assert!(matches!(
        error("no_handler", &[HEAD, KERNEL]),
        Error::NoPanicHandler
    ));
    assert!(matches!(
        error("no_kernel", &[HEAD, HANDLER]),
        Error::NoKernel { .. }
    ));
    assert!(matches!(error("with_std", &[""]), Error::NeedsStd { name, .. } if name == "with_std"));
    assert!(matches!(
        error("broken", &[HEAD, HANDLER, "fn"]),
        Error::Compile { .. }
    ));
    let future = kernel_crate("future", &[HEAD, HANDLER, KERNEL])
        .arch("sm_990")
        .build();
    assert!(matches!(future, Err(Error::UnknownArch { .. })));
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn a_build_script_reruns_when_a_kernel_changes_and_only_then() {
    let host = program("host");
    let kernels = package("embedded", "[features]\nother = []");
    write(
        &kernels.join("src/lib.rs"),
        &[HEAD, HANDLER, "mod store;"].concat(),
    );
    write(&kernels.join("src/store.rs"), KERNEL);
    write(
        &host.join("build.rs"),
        r#"fn main() { gprint_build::Builder::new("../embedded").build().unwrap(); }"#,
    );
    write(
        &host.join("src/main.rs"),
        r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/embedded.ptx"))) }"#,
    );
    let run = || cargo_run(&host, &[]);

    assert!(run().0.contains("1234567"));
    // The first build writes the kernel crate's lock file, which counts as a change.
    run();
    assert!(!run().1, "rebuilt with no change");
    write(
        &kernels.join("src/store.rs"),
        &KERNEL.replace("1234567", "2222222"),
    );
    assert!(run().0.contains("2222222"));
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn line_info_compiles_the_current_kernel_in_either_layout_of_cargos_folders() {
    let (host, kernels) = (program("layouts"), package("moved", ""));
    write(
        &host.join("build.rs"),
        r#"fn main() { gprint_build::Builder::new("../moved").arch("70").line_info(true).build().unwrap(); }"#,
    );
    write(
        &host.join("src/main.rs"),
        r#"fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/moved.ptx"))) }"#,
    );
    for (new_layout, number) in [
        ("false", "1111111"),
        ("true", "2222222"),
        ("false", "3333333"),
    ] {
        let kernel = KERNEL.replace("1234567", number);
        write(
            &kernels.join("src/lib.rs"),
            &[HEAD, HANDLER, &kernel].concat(),
        );
        let layout = ("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", new_layout);
        let ptx = cargo_run(&host, &[layout]).0;
        assert!(ptx.contains(number) && ptx.contains(".loc"), "{ptx}");
    }
}

/// The kernel crate is in no workspace. Each crate is compiled for the host and for the GPU, and
/// refuses any other path than the expected one.
#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn a_file_has_the_same_path_on_the_gpu_as_on_the_emulator() {
    let root = tempfile::tempdir().unwrap();
    let add = |file: &str, text: &[&str]| write(&root.path().join(file), &text.concat());
    let head = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
    let assert_path =
        |path| format!("const _: () = assert!(matches!(file!().as_bytes(), b{path:?}));");
    add(
        "Cargo.toml",
        &[
            &head("paths"),
            "kernels.path = 'kernels'\n",
            BUILD_DEPENDENCY,
        ],
    );
    add(
        "build.rs",
        &[r#"fn main() { gprint_build::Builder::new("kernels").build().unwrap(); }"#],
    );
    add("src/main.rs", &[r#"fn main() { print!("compiled") }"#]);
    add(
        "kernels/Cargo.toml",
        &[&head("kernels"), "math.path = '../math'"],
    );
    add(
        "kernels/src/lib.rs",
        &[
            "#![no_std] #![cfg_attr(target_os = \"cuda\", feature(abi_ptx))]",
            "#[cfg(target_os = \"cuda\")] mod gpu;",
            &assert_path("kernels/src/lib.rs"),
        ],
    );
    add("kernels/src/gpu.rs", &[HANDLER, KERNEL]);
    add("math/Cargo.toml", &[&head("math")]);
    add(
        "math/src/lib.rs",
        &["#![no_std]", &assert_path("math/src/lib.rs")],
    );
    assert_eq!(cargo_run(root.path(), &[]).0, "compiled");
}

#[test]
#[ignore = "needs a toolchain that compiles to PTX; run `cargo xtask test ptx`"]
fn a_patch_that_misses_the_kernel_crate_is_named_and_its_cure_works() {
    let root = tempfile::tempdir().unwrap();
    let add = |file: &str, text: &[&str]| write(&root.path().join(file), &text.concat());
    let head = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
    let program =
        head("patched") + BUILD_DEPENDENCY + "[patch.crates-io]\ngprint-local.path = 'local'\n";
    add("Cargo.toml", &[&program]);
    add(
        "build.rs",
        &[r#"fn main() { gprint_build::Builder::new("kernels").build().unwrap(); }"#],
    );
    add("src/main.rs", &[r#"fn main() { print!("compiled") }"#]);
    add(
        "kernels/Cargo.toml",
        &[&head("kernels"), "gprint-local = '0.0.0'"],
    );
    add("kernels/src/lib.rs", &[HEAD, HANDLER, KERNEL]);
    add("local/Cargo.toml", &[&head("gprint-local")]);
    add("local/src/lib.rs", &["#![no_std]"]);

    let offline = [("CARGO_NET_OFFLINE", "true")];
    let stderr = String::from_utf8(try_cargo_run(root.path(), &offline).stderr).unwrap();
    assert!(
        stderr.contains("under [workspace] in `members`"),
        "{stderr}"
    );
    add(
        "Cargo.toml",
        &[&program, "[workspace]\nmembers = ['kernels']"],
    );
    assert_eq!(cargo_run(root.path(), &offline).0, "compiled");
}
