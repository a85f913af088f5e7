//! Ending a logger's part in a context, whatever its kernels are doing.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gprint_decode::{Fault, FaultKind};

use super::Gpu;
use crate::model::Error;
use crate::util::{spawn, warn};

/// How long to wait for kernels that log nothing.
const QUIET_WAIT: Duration = Duration::from_secs(2);
/// The same, once a sync has timed out.
const HUNG_WAIT: Duration = Duration::from_millis(100);

/// Delivers what is left and detaches the modules. A ring that may still be written is leaked.
pub(crate) fn retire(gpu: &Arc<Gpu>) -> Result<(), Error> {
    if gpu.ring.has_crashed() {
        return Ok(());
    } else if !gpu.is_alive() {
        return gpu.flush();
    }
    // A kernel that is launched meanwhile may still find the ring, so wait again after detaching.
    let detach = || {
        gpu.modules.detach().and(gpu.aim_marks(false))?;
        wait_briefly(gpu)
    };
    let outcome = match wait_briefly(gpu).and_then(|idle| Ok(idle && detach()?)) {
        Ok(true) => return gpu.flush(),
        Ok(false) => report_unfinished(gpu),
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
fn report_unfinished(gpu: &Gpu) -> Result<(), Error> {
    if !gpu.timed_out.load(Ordering::Relaxed) {
        let error = gpu.explain(gpu.time_out(QUIET_WAIT));
        if error.fault().map(Fault::kind) != Some(FaultKind::Timeout) {
            return Err(error);
        }
        warn(
            "the logger was dropped meanwhile, so whatever that kernel logs from now on is lost; sync first",
        );
    }
    Ok(())
}

/// Whether the context became idle. The driver's wait can't be interrupted, so a thread of its own
/// does that, and is left behind if need be.
fn wait_briefly(gpu: &Gpu) -> Result<bool, Error> {
    let (context, (sender, idle)) = (gpu.context, crossbeam_channel::bounded(1));
    let wait = move || drop(sender.send(context.synchronize()));
    spawn("gprint wait", wait).map_err(Error::thread)?;
    let (start, outlet) = (Instant::now(), gpu.ring.outlet());
    let hung = gpu.timed_out.load(Ordering::Relaxed);
    loop {
        let progress = outlet.progress();
        if let Ok(outcome) = idle.recv_timeout(if hung { HUNG_WAIT } else { QUIET_WAIT }) {
            return outcome.map(|()| true);
        }
        if hung || outlet.progress() == progress || start.elapsed() >= outlet.patience {
            return Ok(false);
        }
    }
}
