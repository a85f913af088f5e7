//! Ending a logger's part in a context, whatever its kernels are doing.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gprint_decode::{Fault, FaultKind};

use super::Gpu;
use crate::model::Error;
use crate::util::system::is_dying;
use crate::util::{spawn, warn};

/// How long a kernel may be quiet before gprint says that it is waiting, or at exit gives up.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// How long to wait for kernels once a wait has timed out.
const HUNG_WAIT: Duration = Duration::from_millis(100);

/// How long a logger that is closing waits for kernels.
#[derive(Clone, Copy)]
pub(crate) struct KernelWait {
    /// `None` is for ever.
    pub(crate) limit: Option<Duration>,
    /// Whether that starts again, up to the patience, while they keep logging.
    pub(crate) is_renewed: bool,
}

impl KernelWait {
    /// A kernel that runs until the process ends must not keep it from that.
    pub(crate) const AT_EXIT: Self = Self {
        limit: Some(QUIET_WAIT),
        is_renewed: true,
    };

    pub(crate) fn up_to(limit: Option<Duration>) -> Self {
        Self {
            limit,
            is_renewed: false,
        }
    }
}

/// Waits for the kernels as the process exits, while CUDA still can, and delivers what they logged.
pub(crate) fn wait_at_exit(gpu: &Gpu) -> Result<(), Error> {
    if !gpu.is_alive() || gpu.ring.has_crashed() {
        return Ok(());
    }
    match is_idle_within(gpu, KernelWait::AT_EXIT) {
        Ok(true) => gpu.flush(),
        Ok(false) => report_unfinished(gpu, KernelWait::AT_EXIT),
        Err(error) => Err(gpu.explain(error)),
    }
}

/// Delivers what is left and detaches the modules. A ring that may still be written is leaked.
pub(crate) fn retire(gpu: &Arc<Gpu>, wait: KernelWait) -> Result<(), Error> {
    if gpu.ring.has_crashed() {
        return Ok(());
    } else if !gpu.is_alive() {
        return gpu.flush();
    }
    // A kernel that is launched meanwhile may still find the ring, so wait again after detaching.
    let detach = || {
        gpu.modules.detach().and(gpu.aim_marks(false))?;
        is_idle_within(gpu, wait)
    };
    let outcome = match is_idle_within(gpu, wait).and_then(|idle| Ok(idle && detach()?)) {
        Ok(true) => return gpu.flush(),
        Ok(false) => report_unfinished(gpu, wait),
        Err(_) if !gpu.is_alive() => return gpu.flush(),
        Err(error) => Err(gpu.explain(error)),
    };
    gpu.drain.stop();
    gpu.ring.abandon();
    // Freeing anything would wait for the GPU, too.
    std::mem::forget(Arc::clone(gpu));
    outcome
}

/// Says where a kernel that outlasts the logger is, unless a sync has. It may crash meanwhile.
fn report_unfinished(gpu: &Gpu, wait: KernelWait) -> Result<(), Error> {
    if !gpu.timed_out.swap(true, Ordering::Relaxed) {
        let error = gpu.explain(gpu.time_out(wait.limit.unwrap_or_default()));
        if error.fault().map(Fault::kind) != Some(FaultKind::Timeout) {
            return Err(error);
        }
        warn("the logger has stopped waiting, and won't show what that kernel logs from now on");
    }
    Ok(())
}

/// Whether the context became idle. The driver's wait can't be interrupted, so a thread of its own
/// does that, and is left behind if need be.
fn is_idle_within(gpu: &Gpu, wait: KernelWait) -> Result<bool, Error> {
    if wait.limit.is_none() && is_dying() {
        // No thread can be started.
        return gpu.context.synchronize().map(|()| true);
    }
    let (context, (sender, idle)) = (gpu.context, crossbeam_channel::bounded(1));
    let synchronize = move || drop(sender.send(context.synchronize()));
    spawn("gprint wait", synchronize).map_err(Error::thread)?;
    let (start, outlet) = (Instant::now(), gpu.ring.outlet());
    let hung = gpu.timed_out.load(Ordering::Relaxed);
    let limit = if hung { Some(HUNG_WAIT) } else { wait.limit };
    loop {
        let progress = outlet.progress();
        if let Ok(outcome) = idle.recv_timeout(limit.unwrap_or(QUIET_WAIT)) {
            return outcome.map(|()| true);
        }
        let is_quiet = outlet.progress() == progress;
        if limit.is_none() && is_quiet {
            warn(
                "the logger is waiting for a kernel before it closes; set GPRINT_TIMEOUT to give up, and see where that is",
            );
            return idle
                .recv()
                .map_or(Ok(false), |outcome| outcome.map(|()| true));
        } else if limit.is_some()
            && (hung || is_quiet || !wait.is_renewed || start.elapsed() >= outlet.patience)
        {
            return Ok(false);
        }
    }
}
