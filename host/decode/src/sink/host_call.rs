//! Calls that the host itself makes, in a function that kernels share with it. They print at once.

use std::io;
use std::sync::Arc;

use log::Level;

use super::facade::{log_record, logger_is_installed, logger_takes};
use super::{write_stderr, write_stdout};
use crate::dump::record_host_call;
use crate::model::{Kind, Route, Site, parse};

/// Whether `GPRINT_LEVEL` and the `log` logger let a call of this level through. It is for a logger to
/// report a value that makes no sense.
pub fn shows_on_host(level: Option<Level>, target: &str) -> bool {
    let most = || parse::level(parse::variable("GPRINT_LEVEL")?.to_str()?).ok();
    level.is_none_or(|level| most().is_none_or(|most| level <= most) && logger_takes(level, target))
}

/// One such call, which has passed the filters.
pub struct HostCall<'a> {
    /// Its site.
    pub site: Arc<Site>,
    /// Its text, with no prefix.
    pub message: String,
    payload: &'a [u8],
}

impl<'a> HostCall<'a> {
    /// `None` if the descriptor or the values in `payload` can't be read.
    pub fn new(descriptor: &[u8], payload: &'a [u8]) -> Option<Self> {
        let site = Arc::new(Site::parse(descriptor).ok()?);
        Some(Self {
            message: site.host_message(payload)?,
            site,
            payload,
        })
    }

    /// Adds it to the host's dump, if there is one. Returns whether it is to be printed too.
    pub fn record(&self) -> bool {
        if self.site.kind() == Kind::Assert {
            return true;
        } else if let Err(error) = record_host_call(&self.site, self.payload) {
            let _ = write_stderr(&format!(
                "gprint: the host's calls are not recorded: {error}\n"
            ));
        }
        let console = || parse::switch(parse::variable("GPRINT_CONSOLE")?.to_str()?).ok();
        console().unwrap_or(true)
    }

    /// Prints it where the default sinks would.
    pub fn print(&self) -> io::Result<()> {
        let Self { site, message, .. } = self;
        match (site.level(), site.properties().route, site.kind()) {
            (Some(level), ..) if logger_is_installed() => {
                log::logger().log(
                    &log_record(site, level)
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
}
