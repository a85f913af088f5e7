//! Changing a logger's filters.

use gprint_decode::sink::logger_levels;
use gprint_decode::{Focus, Sites};
use log::LevelFilter;

use super::state::{Logger, State};
use crate::model::Error;
use crate::ring::Filters;

impl Logger {
    /// Changes [`Builder::level`](crate::Builder::level). Like the other filters, it holds for launches that start later.
    /// A running kernel may see the old setting or the new.
    pub fn set_level(&self, level: LevelFilter) -> Result<(), Error> {
        self.change_filters(|filters| filters.level = level)
    }

    /// Changes [`Builder::focus`](crate::Builder::focus).
    pub fn set_focus(&self, focus: Focus) -> Result<(), Error> {
        self.change_filters(|filters| filters.focus = focus)
    }

    /// Changes [`Builder::sites`](crate::Builder::sites).
    pub fn set_sites(&self, sites: Sites) -> Result<(), Error> {
        self.change_filters(|filters| filters.sites = sites)
    }

    /// Changes [`Builder::limit`](crate::Builder::limit), or lifts it.
    pub fn set_limit(&self, records: Option<u64>) -> Result<(), Error> {
        self.change_filters(|filters| filters.limit = records)
    }

    pub(super) fn change_filters(&self, change: impl FnOnce(&mut Filters)) -> Result<(), Error> {
        let mut state = self.state()?;
        change(&mut state.filters);
        self.shared.outlet.note_filters(state.filters.narrowing());
        self.send_filters(&mut state)
    }

    fn send_filters(&self, state: &mut State) -> Result<(), Error> {
        state.log_level = Some(logger_levels());
        self.gpus()
            .iter()
            .try_for_each(|gpu| gpu.apply(&state.filters))
    }

    /// Sends the filters again if the program has installed its `log` logger, or changed its level,
    /// since attaching. If another thread has the state, that is left to the next call.
    pub(super) fn follow_log_level(&self) -> Result<(), Error> {
        match self.shared.state.try_lock() {
            Ok(_) if self.is_closed() => Err(Error::Closed),
            Ok(mut state)
                if state.filters.follows_log && state.log_level != Some(logger_levels()) =>
            {
                self.send_filters(&mut state)
            }
            _ => Ok(()),
        }
    }
}
