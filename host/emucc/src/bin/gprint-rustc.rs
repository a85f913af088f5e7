//! A wrapper for rustc that has the emulator's checker see what a workspace's own code does:
//! `RUSTC_WORKSPACE_WRAPPER=gprint-rustc cargo test --tests`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode, ExitStatus};

/// These are the checker, and are in a workspace that has gprint's checkout in its folder.
const OWN_CRATES: [&str; 4] = ["gprint", "gprint_decode", "gprint_device", "gprint_wire"];

/// LLVM's passes for ThreadSanitizer. Unlike `-Zsanitizer`, they need no nightly and bring no library.
const INSTRUMENT: [&str; 2] = [
    "-Cpasses=forceattrs function(tsan)",
    "-Cllvm-args=-force-attribute=sanitize_thread -tsan-instrument-read-before-write \
     -tsan-distinguish-volatile -tsan-instrument-func-entry-exit=0",
];
const LINK: &str = "-Clink-args=-O2 -fPIC -Wl,--export-dynamic-symbol=gprint_detail_watch \
                    -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm,--wrap=_Znam";

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let Some(rustc) = words
        .next()
        .filter(|word| !word.as_encoded_bytes().starts_with(b"-"))
    else {
        eprintln!(
            "cargo runs this program: RUSTC_WORKSPACE_WRAPPER=gprint-rustc cargo test --tests"
        );
        return ExitCode::FAILURE;
    };
    match compile(Command::new(&rustc), &Vec::from_iter(words)) {
        Ok(status) => ExitCode::from(u8::from(!status.success())),
        Err(error) => {
            eprintln!("gprint-rustc: could not run {}: {error}", rustc.display());
            ExitCode::FAILURE
        }
    }
}

fn compile(mut rustc: Command, arguments: &[OsString]) -> io::Result<ExitStatus> {
    let value = |flag: &str| arguments.windows(2).find(|pair| pair[0] == flag)?[1].to_str();
    let has = |start: &str| {
        arguments
            .iter()
            .any(|word| word.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let is_users = value("--crate-name")
        .is_some_and(|name| !OWN_CRATES.contains(&name) && !name.starts_with("build_script_"));
    let is_for_gpu = value("--target").is_some_and(|target| target.contains("nvptx"));
    rustc.args(arguments);
    if !is_users || is_for_gpu || has("--print") || value("--crate-type") == Some("proc-macro") {
        return rustc.status();
    }
    let mut hooks = tempfile::Builder::new().suffix(".c").tempfile()?;
    hooks.write_all(include_bytes!("../../../../cpp/sanitizer_hooks.c"))?;
    let mut link_hooks = OsString::from("-Clink-arg=");
    link_hooks.push(hooks.path());
    // With std's small functions inlined, and no more, an access is at the kernel's own line.
    rustc
        .args(INSTRUMENT)
        .args(["-Copt-level=1", "-Cstrip=none", LINK])
        .arg(link_hooks);
    // Cargo leaves these out where they are rustc's defaults for the profile's own level.
    rustc
        .args((!has("opt-level=") && !has("debug-assertions=")).then_some("-Cdebug-assertions=on"));
    rustc
        .args((!has("debuginfo=")).then_some("-Cdebuginfo=line-tables-only"))
        .status()
}
