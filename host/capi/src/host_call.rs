//! Calls that the host itself makes, as in a `__host__ __device__` function. They print at once.

use std::ffi::c_void;
use std::io::{self, Write};

use gprint::__private::{Route, host_call_text, properties, warn};
use gprint::{Kind, Site};

use crate::process;
use crate::status::{Failure, Status, caught, slice};

/// Whether `GPRINT_LEVEL` hides the call. A logger reports a value that makes no sense.
fn is_hidden(site: &Site) -> bool {
    let hides = |level: log::Level| {
        let most = std::env::var("GPRINT_LEVEL").ok()?.trim().parse().ok();
        most.map(|most: log::LevelFilter| level > most)
    };
    site.level().and_then(hides).unwrap_or(false)
}

fn print(site: &Site, text: &str) -> io::Result<()> {
    let kind = site.kind();
    let is_for_stdout =
        properties(kind).route == Route::Stdout && !matches!(kind, Kind::Assert | Kind::Save);
    // The program aborts after an assert, so its callback would never get that.
    let with_callback = process::newest().filter(|logger| logger.lines.is_some());
    if let Some(logger) = with_callback.filter(|_| kind != Kind::Assert) {
        return logger.print(text);
    }
    process::flush_stdout();
    if is_for_stdout {
        io::stdout().write_all(text.as_bytes())?;
        io::stdout().flush()
    } else {
        io::stderr().write_all(text.as_bytes())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_print_host_call(
    descriptor: *const c_void,
    descriptor_bytes: usize,
    payload: *const c_void,
    payload_bytes: usize,
) {
    let outcome = caught(|| {
        // SAFETY: the header passes two arrays and their sizes.
        let (descriptor, payload) = unsafe {
            (
                slice("the descriptor", descriptor.cast(), descriptor_bytes)?,
                slice("the payload", payload.cast(), payload_bytes)?,
            )
        };
        let (site, text) = host_call_text(descriptor, payload).ok_or_else(|| {
            Failure::argument(
                "a call on the host can't be read; its headers may be newer than libgprint",
            )
        })?;
        if is_hidden(&site) {
            return Ok(());
        }
        print(&site, &text).map_err(|error| {
            let message = format_args!("cannot print the call at {site}: {error}");
            Failure::new(Status::ErrorOutput, message)
        })
    });
    outcome.unwrap_or_else(|failure| warn(failure.message));
}
