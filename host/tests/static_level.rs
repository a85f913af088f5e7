//! `log`'s own `max_level_*` features. `cargo xtask test unit` runs this with one of them.

use gprint::Logger;
use gprint_device::{ginfo, gwarn};

fn kernel() {
    ginfo!("hidden");
    gwarn!("shown");
}

#[test]
#[ignore = "needs the feature log/max_level_warn"]
fn a_level_that_log_compiles_out_is_not_shown() {
    const IS_CHILD: &str = "STATIC_LEVEL_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        let logger = Logger::builder().ignore_environment().build().unwrap();
        // SAFETY: the kernel touches no memory.
        return unsafe { logger.emulate(1, 1, kernel) }.unwrap();
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["--ignored", "--nocapture"])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "WARN  block 0 thread 0: shown\n"
    );
}
