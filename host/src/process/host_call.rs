//! Calls that a C++ program makes on the host, as in a `__host__ __device__` function.

use gprint_decode::{Kind, Site, sink};

use super::loggers::newest;
use crate::util::warn;

/// Prints a call that the host has made, given its site's descriptor and its values.
pub fn print_host_call(descriptor: &[u8], payload: &[u8]) {
    let site = Site::parse(descriptor).ok();
    let Some((message, site)) = site.and_then(|site| Some((site.host_message(payload)?, site)))
    else {
        return warn("a call on the host can't be read; its headers may be newer than libgprint");
    };
    if !sink::shows_on_host(site.level(), site.target()) {
        return;
    }
    // The program aborts after an assert, so `on_line` would never get that.
    let printed = match newest().filter(|logger| logger.shared.lines.is_some()) {
        Some(logger) if site.kind() != Kind::Assert => logger.print(&site.host_text(&message)),
        _ => sink::print_host_call(&site, &message),
    };
    printed.unwrap_or_else(|error| warn(format_args!("cannot print the call at {site}: {error}")));
}
