//! Marks, and the naming of a launch's kernel.
//!
//! A GPU gives a process's launches consecutive grid ids, whatever their streams. So the launch that
//! follows a tag has the tag's id plus one, provided that no other comes between them.

use std::time::Duration;

use super::Gpu;
use crate::cuda::turn::{HAS_TURN, in_turn};
use crate::cuda::{Context, StreamRef};
use crate::model::Error;
use crate::ring::Tag;
use crate::util::lock;

/// How long to wait for a ring's first tag, which only another program's kernels can delay.
const FIRST_TAG_WAIT: Duration = Duration::from_secs(2);

impl Gpu {
    /// Learns the grid id of the context's next launch, from which the launches are numbered.
    pub(super) fn find_first_grid(&self) -> Result<(), Error> {
        let Some(marker) = &self.marker else {
            return Ok(());
        };
        let (driver, stream) = (self.context.enter()?, self.memory.stream());
        // SAFETY: see the type. If the tag is late, the ring is still only freed once it has run.
        unsafe { marker.tag(&driver, stream, Tag::default()) }?;
        match stream.wait(&driver, Some(FIRST_TAG_WAIT))? {
            true => self.ring.number_from_tag(),
            false => Ok(()),
        }
    }

    /// Queues a mark on a stream of `context`, which is this one or a green context within it.
    pub(crate) fn mark(
        &self,
        context: Context,
        stream: StreamRef<'_>,
        name: u32,
    ) -> Result<(), Error> {
        let reason = "a mark is a small kernel in PTX, and the driver's PTX compiler is off or missing; unset CUDA_DISABLE_PTX_JIT";
        let marker = self.marker.as_ref().ok_or(Error::Unsupported { reason })?;
        // SAFETY: see the type.
        let mark = |_| unsafe { marker.mark(&*context.enter()?, stream, name) };
        in_turn(self.device, mark)
    }

    /// Calls `launch`, and names the first kernel that it launches on this stream of `context`.
    pub(crate) fn launch_kernel<T, E>(
        &self,
        context: Context,
        stream: StreamRef<'_>,
        kernel: &str,
        launch: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let is_captured = |context: Context| stream.is_capturing(&*context.enter()?);
        // An outer call's name stands. A call that fails here fails the launch too, which reports it.
        let is_nameless = HAS_TURN.get() || is_captured(context).unwrap_or(true);
        let Some(marker) = self.marker.as_ref().filter(|_| !is_nameless) else {
            return launch();
        };
        in_turn(self.device, |is_alone| {
            let Some(named) = lock(&self.kernel_counts).count(kernel) else {
                return launch();
            };
            let (spans, source) = (self.ring.outlet().spans(), self.ring.source());
            spans.note_launch(source.id, Some(&named), stream.handle.addr());
            let tag = self.ring.add_launch(named.clone());
            if is_alone {
                // SAFETY: see the type.
                let _ = (context.enter())
                    .and_then(|driver| unsafe { marker.tag(&driver, stream, tag) });
            }
            launch().inspect_err(|_| {
                self.ring.revoke_launch(tag);
                lock(&self.kernel_counts).undo(&named);
            })
        })
    }
}
