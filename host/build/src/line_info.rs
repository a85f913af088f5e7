//! PTX that names Rust files and lines.
//!
//! rustc's PTX linker strips all debug information, whatever it is asked for. It leaves the linked
//! bitcode behind, so its last two steps are repeated here without the stripping.

use std::ffi::OsString;
use std::path::Path;

use crate::arch::Arch;
use crate::toolchain::stdout_of;
use crate::{Error, Toolchain};

/// Translates again the bitcode from which cargo made `ptx`.
pub(crate) fn ptx_with_lines(
    toolchain: &Toolchain,
    arch: &Arch,
    ptx: &Path,
) -> Result<String, Error> {
    let linked = ptx
        .with_file_name("deps")
        .join(ptx.file_name().unwrap_or_default());
    let optimised = linked.with_extension("lines.bc");
    let mut exported = OsString::from("--internalize-public-api-file=");
    exported.push(linked.with_extension("symbols.txt"));

    let mut opt = toolchain.llvm_tool("opt");
    opt.arg(linked.with_extension("o"))
        .arg(exported)
        .args(["--passes=default<O3>,internalize,globaldce", "-o"])
        .arg(&optimised);
    let mut llc = toolchain.llvm_tool("llc");
    llc.arg(&optimised)
        .args(["--mcpu", &arch.name(), "-o", "-"])
        .args(
            arch.ptx_version_feature()
                .map(|feature| format!("--mattr={feature}")),
        );
    stdout_of(&mut opt)
        .and_then(|_| stdout_of(&mut llc))
        .map_err(|cause| Error::LineInfo { cause })
}
