//! What only a program on CUDA's runtime API asks of its ring.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use gprint_wire::ring::{gate, handle};

use super::Gpu;
use crate::cuda::{Context, StreamRef};
use crate::model::Error;
use crate::ring::Device;

impl Gpu {
    /// As [`Gpu::sync`], for every stream of `context`.
    pub(crate) fn sync_all_streams(
        &self,
        context: Context,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        self.drain.rouse();
        let finished = context.wait_within(timeout);
        if !finished.map_err(|error| self.explain(error))? {
            self.timed_out.store(true, Ordering::Relaxed);
            return Err(self.time_out(timeout.unwrap_or_default()));
        }
        // SAFETY: null is the default stream of `context`, which `sync` makes current.
        self.sync(
            context,
            unsafe { StreamRef::from_raw(std::ptr::null_mut()) },
            timeout,
        )
    }

    /// Whether a kernel reached a log call before the handle at `address` was first attached.
    pub(crate) fn has_missed_calls(&self, address: u64) -> Result<bool, Error> {
        let words = [const { AtomicU64::new(0) }; handle::WORDS];
        // SAFETY: the caller has just found a handle at this address.
        unsafe { self.memory.read(address, &words) }.map_err(|error| self.explain(error))?;
        Ok(words.map(AtomicU64::into_inner)[handle::GATE] == u64::from(gate::MISSED))
    }
}
