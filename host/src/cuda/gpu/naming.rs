//! Marks, and the naming of a launch's kernel.
//!
//! A context gives its launches consecutive grid ids, whatever their streams. So the launch that
//! follows a tag has the tag's id plus one, provided that no other comes between them.

use std::cell::Cell;
use std::sync::Mutex;
use std::time::Duration;

use gprint_decode::KernelCounts;

use super::Gpu;
use crate::cuda::{Context, StreamRef};
use crate::model::Error;
use crate::ring::Tag;
use crate::util::{lock, lock_within};

/// How long to wait for another thread's launch. One that takes longer is blocked, perhaps by a kernel
/// that waits for ours.
const TURN_WAIT: Duration = Duration::from_millis(500);

/// What a context's launches share, through every ring that it has.
#[derive(Default)]
pub(super) struct Naming {
    counts: Mutex<KernelCounts>,
    /// Held from a tag until its launch has been made, and over a mark.
    turn: Mutex<()>,
}

thread_local! {
    /// Whether this thread is within [`Naming::in_turn`].
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

impl Naming {
    /// Runs `launch` while no other thread launches through gprint, and tells it whether that is so.
    fn in_turn<R>(&self, launch: impl FnOnce(bool) -> R) -> R {
        struct EndTurn;
        impl Drop for EndTurn {
            fn drop(&mut self) {
                HAS_TURN.set(false);
            }
        }
        if HAS_TURN.replace(true) {
            return launch(false);
        }
        let (turn, _end) = (lock_within(&self.turn, TURN_WAIT), EndTurn);
        launch(turn.is_some())
    }
}

impl Gpu {
    /// Learns the grid id of the context's next launch, from which the launches are numbered.
    pub(super) fn find_first_grid(&self) -> Result<(), Error> {
        let Some(marker) = &self.marker else {
            return Ok(());
        };
        let (driver, stream) = (self.context.enter()?, self.memory.stream());
        // SAFETY: see the type. If the tag is late, the ring is still only freed once it has run.
        unsafe { marker.tag(&driver, stream, Tag::default()) }?;
        match stream.wait(&driver, Some(TURN_WAIT))? {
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
        self.naming.in_turn(mark)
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
        self.naming.in_turn(|is_alone| {
            let Some(named) = lock(&self.naming.counts).count(kernel) else {
                return launch();
            };
            let tag = self.ring.add_launch(named.clone());
            if is_alone {
                // SAFETY: see the type.
                let _ = (context.enter())
                    .and_then(|driver| unsafe { marker.tag(&driver, stream, tag) });
            }
            launch().inspect_err(|_| {
                self.ring.revoke_launch(tag);
                lock(&self.naming.counts).undo(&named);
            })
        })
    }
}
