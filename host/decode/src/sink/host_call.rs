//! Calls that the host itself makes, in a function that kernels share with it. They print at once.

use std::io;

use log::Level;

use super::facade::{logger_is_installed, logger_takes};
use super::{write_stderr, write_stdout};
use crate::model::{Kind, Route, Site, parse};

/// Whether `GPRINT_LEVEL` and the `log` logger let a call of this level through. It is for a logger to
/// report a value that makes no sense.
pub fn shows_on_host(level: Option<Level>, target: &str) -> bool {
    let most = || parse::level(parse::variable("GPRINT_LEVEL")?.to_str()?).ok();
    level.is_none_or(|level| most().is_none_or(|most| level <= most) && logger_takes(level, target))
}

/// Prints a call's [message](Site::host_message) where the default sinks would.
pub fn print_host_call(site: &Site, message: &str) -> io::Result<()> {
    match (site.level(), site.properties().route, site.kind()) {
        (Some(level), ..) if logger_is_installed() => {
            log::logger().log(
                &log::Record::builder()
                    .level(level)
                    .target(site.target())
                    .module_path(Some(site.module()))
                    .file(Some(site.file()))
                    .line(Some(site.line()))
                    .args(format_args!("{message}"))
                    .build(),
            );
            Ok(())
        }
        (_, _, Kind::Assert | Kind::Save) | (_, Route::Stderr | Route::Facade, _) => {
            write_stderr(&site.host_text(message))
        }
        _ => write_stdout(&site.host_text(message)),
    }
}
