//! What released versions promised: their dumps show the same text, and the flags that their
//! manuals show still work.
//!
//! Nothing rewrites the expected files or the lists here. A release only adds to them.

mod dumps;
mod flags;

use std::path::{Path, PathBuf};
use std::process::Command;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../decode/tests/fixtures")
}

fn viewer(folder: &Path) -> Command {
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_gprint"));
    viewer.current_dir(folder).env_remove("COLUMNS");
    viewer
}
