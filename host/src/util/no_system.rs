//! system.rs, for a system that is no Unix: it has no forks, and no signal is seen.

use super::plea::Plea;

pub(crate) use std::process::id as process_id;

pub(crate) fn fill_closed_streams() {}

pub(crate) fn is_reader_behind() -> bool {
    false
}

pub(crate) fn without_interrupts<T>(body: impl FnOnce() -> T) -> T {
    body()
}

pub(crate) fn pass_on_closed_pipe() {}

pub(crate) fn while_emulating<T>(launch: impl FnOnce() -> T) -> T {
    launch()
}

pub(crate) fn may_be_in_handler() -> bool {
    false
}

pub(crate) fn say_cut_short() {}

pub(crate) fn is_dying() -> bool {
    false
}

pub(crate) fn survive() {}

pub(crate) struct Listening;
pub(crate) struct Pleas;

pub(crate) fn listen() -> std::io::Result<(Listening, Pleas)> {
    Ok((Listening, Pleas))
}

impl Pleas {
    pub(crate) fn answer(self, _action: impl Fn(Plea) -> bool) {}
}
