//! Sending a running logger's records to a dump of their own, for a while.

use std::path::Path;

use gprint_decode::dump::Writer;

use super::state::Logger;
use crate::model::Error;
use crate::ring::Filters;

/// A dump that has a logger's records in place of its sinks. It begins and ends where the output thread
/// is at the time, so a sync should come before both.
pub(crate) struct Recording {
    tap: u64,
    earlier: Filters,
}

impl Logger {
    /// `filters` hold until the recording ends. Each has a name and a value for [`Logger::set_by_name`].
    pub(crate) fn begin_recording(
        &self,
        path: &Path,
        filters: &[(&str, &str)],
    ) -> Result<Recording, Error> {
        let (dump, earlier) = (Writer::create(path)?, self.state()?.filters.clone());
        let set = (filters.iter()).try_for_each(|(name, value)| self.set_by_name(name, value));
        if let Err(error) = set {
            return (self.change_filters(|filters| *filters = earlier)).and(Err(error));
        }
        let narrowing = self.state()?.filters.narrowing();
        let tap = self.shared.outlet.open_tap(dump, narrowing);
        Ok(Recording { tap, earlier })
    }

    /// If a `later` recording is still open, the filters are put back at that one's end.
    pub(crate) fn end_recording(
        &self,
        Recording { tap, earlier }: Recording,
        later: Option<&mut Recording>,
    ) -> Result<(), Error> {
        let closed = self.shared.outlet.close_tap(tap).map_err(Error::Sink);
        if let Some(later) = later {
            later.earlier = earlier;
            return closed;
        }
        match self.change_filters(|filters| *filters = earlier) {
            // A context that has crashed takes no filters, and runs no more kernels.
            Err(Error::Cuda { .. }) => closed,
            restored => closed.and(restored),
        }
    }
}
