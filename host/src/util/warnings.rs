//! gprint's own lines: warnings, and errors that no call can return.

use std::fmt::Display;
use std::sync::Mutex;

use gprint_decode::sink::write_stderr;

use super::{HeldText, Relay, Relayed, lock};

/// Where they go in place of stderr, with the id of the process that sent them there.
static DIVERTED: Mutex<Option<(HeldText, u32)>> = Mutex::new(None);

/// Sends later warnings to this text, or to stderr.
pub(crate) fn divert_warnings(text: Option<HeldText>) {
    *lock(&DIVERTED) = text.map(|text| (text, super::system::process_id()));
}

/// Prints `gprint: message` on stderr, or gives it to the `on_line` of the process's only logger, or to
/// an interpreter. An error is ignored, as there is nowhere left to report it.
pub fn warn(message: impl Display) {
    let (line, diverted) = (format!("gprint: {message}\n"), lock(&DIVERTED).clone());
    // A forked child's lines are not for its parent's function.
    let diverted = diverted.filter(|(_, process)| *process == super::system::process_id());
    match (diverted, Relay::current()) {
        (Some((text, _)), _) => text.add(&line),
        (None, Some(relay)) => _ = relay.add(Relayed::Stderr(line)),
        (None, None) => _ = write_stderr(&line),
    }
}

/// Prints on stderr the text that waits for the only logger's `on_line`, as no call will return to deliver it.
pub(crate) fn print_diverted() {
    let diverted = lock(&DIVERTED).clone();
    diverted.iter().for_each(|(text, _)| text.print());
}
