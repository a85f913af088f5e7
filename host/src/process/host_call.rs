//! Calls that the host itself makes, as in a `__host__ __device__` function. They print at once.

use std::io;

use gprint_decode::sink::{write_stderr, write_stdout};
use gprint_decode::{Kind, Route, Site, parse};

use super::loggers::newest;
use crate::logger::environment;
use crate::util::warn;

/// Whether `GPRINT_LEVEL` hides the call. A logger reports a value that makes no sense.
fn is_hidden(site: &Site) -> bool {
    let most = || parse::level(environment::get("GPRINT_LEVEL")?.to_str()?).ok();
    (site.level()).is_some_and(|level| most().is_some_and(|most| level > most))
}

fn print(site: &Site, text: &str) -> io::Result<()> {
    let with_on_line = newest().filter(|logger| logger.lines.is_some());
    match (site.kind(), with_on_line) {
        // The program aborts after an assert, so `on_line` would never get that.
        (Kind::Assert, _) | (Kind::Save, None) => write_stderr(text),
        (_, Some(logger)) => logger.print(text),
        _ if site.properties().route == Route::Stdout => write_stdout(text),
        _ => write_stderr(text),
    }
}

/// Prints a call that the host has made, given its site's descriptor and its values.
pub fn print_host_call(descriptor: &[u8], payload: &[u8]) {
    let site = Site::parse(descriptor).ok();
    let Some((text, site)) = site.and_then(|site| Some((site.host_text(payload)?, site))) else {
        return warn("a call on the host can't be read; its headers may be newer than libgprint");
    };
    if !is_hidden(&site)
        && let Err(error) = print(&site, &text)
    {
        warn(format_args!("cannot print the call at {site}: {error}"));
    }
}
