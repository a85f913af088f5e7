//! Changing a ring's size, while other threads may launch kernels.
//!
//! A ring never changes under its writers. The modules are moved to a new one, and both are drained
//! until every launch that may have seen the old one is over.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::Gpu;
use crate::model::Error;
use crate::ring::{Drain, Filters};

impl Gpu {
    /// Delivers all that has been launched, and replaces `gpu` with one that uses a new ring, of
    /// this source and length. If that ring can't be made, nothing changes.
    pub(crate) fn resize(
        gpu: &mut Arc<Self>,
        (source_id, words): (u32, usize),
        filters: &Filters,
    ) -> Result<(), Error> {
        if !gpu.is_alive() {
            return Ok(());
        }
        gpu.finish_launches()?;
        let ring = Arc::new(gpu.ring.successor(source_id, words, filters)?);
        let new = Self {
            context: gpu.context,
            drain: Drain::start(&ring)?,
            ring,
            modules: Arc::clone(&gpu.modules),
            marker: gpu.marker.clone(),
            device: gpu.device,
            kernel_counts: Arc::clone(&gpu.kernel_counts),
            memory: Arc::clone(&gpu.memory),
            timed_out: AtomicBool::new(false),
        };
        let old = std::mem::replace(gpu, Arc::new(new));
        let moved = gpu.aim_marks(true).and_then(|()| gpu.apply(filters));
        let delivered = old.finish_launches();
        if moved.is_ok() && delivered.is_ok() {
            return Ok(());
        }
        // A handle or a kernel may still name the old ring.
        old.ring.abandon();
        std::mem::forget(Arc::clone(&old.ring));
        // After a crash, a failed assert's report may be in either ring.
        let has_report = |error: &Error| error.fault().is_some_and(|f| !f.failures().is_empty());
        match gpu.flush() {
            Err(error) if has_report(&error) => Err(error),
            _ => delivered.and(moved),
        }
    }

    /// Waits for every stream, and delivers what is in the ring.
    fn finish_launches(&self) -> Result<(), Error> {
        let idle = self.context.synchronize();
        idle.map_err(|error| self.explain(error))?;
        self.flush()
    }
}
