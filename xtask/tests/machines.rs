//! xtask on made-up machines. Cargo, rustup and the driver are stand-ins, and nothing else is on
//! the PATH, so these tests build and download nothing.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;
use std::process::Command;

/// Passes `metadata` to the real cargo. Otherwise it says what it was asked, and succeeds.
const CARGO: &str = r#"[ "$1" = metadata ] && PATH=$REAL_PATH exec "$REAL_CARGO" "$@"
echo "cargo $* (arch $GPRINT_TEST_ARCH)" >&2"#;

/// Has a toolchain for PTX only after `toolchain install`, which works only if ONLINE is set.
const RUSTUP: &str = r#"case "$1 $2" in
"toolchain install") [ -n "$ONLINE" ] ;;
"run nightly"*) echo "$MACHINE/sysroot"; echo host ;;
esac"#;

const TOOLCHAIN_FILES: [&str; 4] = [
    "bin/cargo",
    "lib/rustlib/src/rust/library/core",
    "lib/rustlib/host/bin/llvm-link",
    "lib/rustlib/host/bin/self-contained/llvm-bitcode-linker",
];

/// Has one GPU of the compute capability in SM, or none without that variable.
const DRIVER: &str = r#"#include <stdlib.h>
int cuInit(unsigned flags) { return !getenv("SM"); }
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int sm = atoi(getenv("SM"));
    *value = attribute == 75 ? sm / 10 : sm % 10;
    return 0;
}"#;

/// Runs xtask, which must succeed, and returns its stdout and stderr.
fn xtask(args: &str, variables: &[(&str, &str)]) -> String {
    let machine = tempfile::tempdir().unwrap();
    let folder = machine.path();
    for file in TOOLCHAIN_FILES {
        fs::create_dir_all(folder.join("sysroot").join(file)).unwrap();
    }
    // A shell writes the scripts. If this process did, another test's fork could hold one open,
    // and it could then not be run.
    let set_up = r#"printf '#!/bin/sh\n%s\n' "$0" > cargo && printf '#!/bin/sh\n%s\n' "$1" > rustup &&
        chmod +x cargo rustup && echo "$2" | cc -shared -fPIC -xc - -o libcuda.so.1"#;
    let mut sh = Command::new("sh");
    sh.args(["-c", set_up, CARGO, RUSTUP, DRIVER]);
    assert!(sh.current_dir(folder).status().unwrap().success());

    let output = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .args(args.split(' '))
        .env("REAL_CARGO", env!("CARGO"))
        .env("REAL_PATH", std::env::var_os("PATH").unwrap())
        .env("CARGO", folder.join("cargo"))
        .envs(["PATH", "LD_LIBRARY_PATH", "GPRINT_CACHE", "MACHINE"].map(|name| (name, folder)))
        .env_remove("RUSTC")
        .env_remove("CUDA_PATH")
        .env_remove("CUDA_HOME")
        .env_remove("CUDA_LIBRARY_PATH")
        .env_remove("GPRINT_TOOLCHAIN")
        .env_remove("GPRINT_TEST_ARCH")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
}

#[track_caller]
fn assert_line(printed: &str, start: &str, part: &str) {
    let mut lines = printed.lines();
    let found = lines.any(|line| line.starts_with(start) && line.contains(part));
    assert!(found, "no line `{start}..{part}` in:\n{printed}");
}

#[test]
fn what_cannot_be_installed_is_skipped_with_its_cure() {
    let printed = xtask(
        "test features nvptx doc numpy octave gdb model ptx gpu package",
        &[],
    );
    for check in "features nvptx numpy octave gdb ptx package".split(' ') {
        assert_line(&printed, check, "skipped: ");
        assert_line(&printed, check, "put micromamba on the PATH");
    }
    assert_line(&printed, "doc", "passed");
    assert_line(&printed, "model", "put `spin` on the PATH");
    assert_line(&printed, "gpu", "skipped: no CUDA driver");
}

#[test]
fn with_rustup_alone_only_what_needs_the_toolkit_is_skipped() {
    let printed = xtask("test features doc", &[("ONLINE", "1")]);
    assert_line(&printed, "cargo clippy", "gprint --features=cust");
    assert_line(&printed, "cargo clippy", "gprint-tests --features=gpu");
    assert_line(&printed, "doc", "passed");
    // xtask also looks for a toolkit here, where no variable can hide it.
    let outcome = if Path::new("/usr/local/cuda/bin/ptxas").exists() {
        "s  passed"
    } else {
        "skipped: the benchmarks' feature `gpu` (the rest passed): no CUDA toolkit"
    };
    assert_line(&printed, "features", outcome);
}

#[test]
fn the_suite_is_built_for_the_gpu_that_is_there() {
    let on = |sm| xtask("test gpu", &[("ONLINE", "1"), ("SM", sm)]);
    assert_line(&on("70"), "cargo test", "(arch sm_70)");
    assert_line(&on("90"), "cargo test", "(arch )");
    assert_line(&on("61"), "gpu", "skipped: the GPU is sm_61");
}
