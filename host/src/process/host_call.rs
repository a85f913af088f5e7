//! Calls that a C++ program makes on the host, as in a `__host__ __device__` function.

use std::sync::Arc;

use gprint_decode::Kind;
use gprint_decode::sink::{HostCall, shows_on_host};

use super::loggers::newest;
use crate::logger::Logger;
use crate::util::{Relay, warn};

/// Prints a call that the host has made, given its site's descriptor and its values.
pub fn print_host_call(descriptor: &[u8], payload: &[u8]) {
    let Some(call) = HostCall::new(descriptor, payload) else {
        return warn("a call on the host can't be read; its headers may be newer than libgprint");
    };
    let site = &call.site;
    if !shows_on_host(site.level(), site.target()) || !call.record() {
        return;
    }
    // The program aborts after an assert, so `on_line` would never get that.
    let is_diverted =
        |logger: &Arc<Logger>| logger.shared.lines.is_some() || Relay::current().is_some();
    let printed = match newest().filter(is_diverted) {
        Some(logger) if site.kind() != Kind::Assert => logger.print(&site.host_text(&call.message)),
        _ => call.print(),
    };
    printed.unwrap_or_else(|error| warn(format_args!("cannot print the call at {site}: {error}")));
}
