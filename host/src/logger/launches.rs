//! Telling the logger about launches: which kernel each runs, and marks between them.

use std::sync::Arc;

use gprint_decode::{Event, MAX_NAMES};

use super::state::Logger;
use crate::cuda::{Context, StreamRef};
use crate::model::Error;

impl Logger {
    /// Calls `launch`, which launches `kernel` on `stream` in the program's own way, and returns its
    /// result. The launch's records then have [`Record::kernel`](crate::Record::kernel) and
    /// [`Record::kernel_launch`](crate::Record::kernel_launch). It waits for nothing.
    ///
    /// The name goes to the context's next launch, so `launch` starts no other kernel or copy first,
    /// and returns an error if it launched nothing. A launch into a graph gets no name.
    pub fn launch_kernel<'a, T, E>(
        &self,
        stream: impl Into<StreamRef<'a>>,
        kernel: &str,
        launch: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let stream = stream.into();
        self.before_launch();
        // A stream that is refused here is refused to `launch` too, which reports it.
        let context = stream.context().ok();
        match context.and_then(|context| Some((context, self.gpu(context).ok()??))) {
            Some((context, gpu)) => {
                self.claim_lines(gpu.ring());
                gpu.launch_kernel(context, stream, kernel, launch)
            }
            None => launch(),
        }
    }

    /// Names the launches that follow on `stream`, until the context's next mark.
    ///
    /// It can be captured in a graph. Replays reuse their grid ids, so without a mark or a sync
    /// between them they count as one launch.
    pub fn mark<'a>(&self, stream: impl Into<StreamRef<'a>>, name: &str) -> Result<(), Error> {
        let stream = stream.into();
        self.attach_units()?;
        if self.shared.units.is_some() && stream.is_default() {
            let name = self.name_id(name)?;
            self.state()?.emulated_mark = Some(name);
            if Context::existing().is_none() {
                // The program has no kernel for a GPU.
                return Ok(());
            }
        }
        self.gpu_of(stream)?.map_or(Ok(()), |(context, gpu)| {
            gpu.mark(context, stream, self.name_id(name)?)
        })
    }

    pub(super) fn name_id(&self, name: &str) -> Result<u32, Error> {
        let mut state = self.state()?;
        if let Some(id) = state.name_ids.get(name) {
            return Ok(*id);
        }
        // An id is forgotten here well before the decoder forgets it.
        if state.name_ids.len() >= MAX_NAMES / 2 {
            state.name_ids.clear();
        }
        let (id, text) = (state.last_name.checked_add(1).unwrap_or(1), Arc::from(name));
        self.shared.outlet.queue(Event::Name { id, text })?;
        state.last_name = id;
        state.name_ids.insert(name.into(), id);
        Ok(id)
    }
}
