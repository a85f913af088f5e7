//! The logger of an interpreter such as Python, which prints through streams of its own, and whose
//! frameworks launch and wait unseen.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};

use super::loggers::open;
use crate::cuda::KernelWait;
use crate::logger::{Builder, Logger, Recording};
use crate::model::Error;
use crate::util::{Relay, Relayed, lock, spawn, warn};

/// What an interpreter waits for. Each ends once the output up to then has been shown.
#[derive(Clone, Copy, Debug)]
pub enum Errand {
    /// Pass on what kernels have written so far, and the report of a failed assert. It waits for no kernel.
    CatchUp,
    /// Wait for the kernels, and pass on all. Errors are printed.
    Settle,
    /// The same, but an error is returned.
    Sync,
    /// Close the logger as the end of the process would.
    Close,
}

/// A logger whose output the interpreter takes. The program's units log to it too.
pub struct Interpreter {
    /// The logger.
    pub logger: Arc<Logger>,
    relay: &'static Relay,
    /// Oldest first.
    recordings: Mutex<Vec<(Box<Path>, Recording)>>,
}

impl Interpreter {
    /// Makes the logger. It doesn't start CUDA.
    pub fn open(builder: Builder) -> Result<Self, Error> {
        let relay = Relay::new();
        let logger = open(builder.relay(relay), None)?;
        relay.make_current();
        Ok(Self {
            logger,
            relay,
            recordings: Mutex::default(),
        })
    }

    /// Takes the oldest piece of output, if one comes within `wait`. The piece before counts as shown.
    pub fn take(&self, wait: Duration) -> Option<Arc<Relayed>> {
        self.relay.take(wait)
    }

    /// Prints that piece on the process's own stream. It then comes out once, however the process ends.
    pub fn print_taken(&self) -> io::Result<()> {
        self.relay.print_taken()
    }

    /// Whether [`Errand::CatchUp`] has anything to do. It makes no call to CUDA.
    pub fn is_behind(&self) -> bool {
        let gpus = self.logger.gpus();
        gpus.iter().any(|gpu| gpu.ring().has_news()) || self.relay.has_unshown()
    }

    /// Runs the errand on a thread of its own, so that the wait for its outcome can be interrupted.
    pub fn begin(&self, errand: Errand) -> Result<Receiver<Result<(), Error>>, Error> {
        let (logger, relay, (done, outcome)) = (Arc::clone(&self.logger), self.relay, bounded(1));
        let run = move || {
            let mut error = run(&logger, errand).err();
            error
                .take_if(|_| !matches!(errand, Errand::Sync))
                .into_iter()
                .for_each(warn);
            relay.wait_until_shown();
            if matches!(errand, Errand::Close) {
                relay.bypass();
            }
            // No one listens after an interrupt.
            if let Err(unheard) = done.send(error.map_or(Ok(()), Err)) {
                unheard.0.unwrap_or_else(warn);
            }
        };
        spawn("gprint wait", run).map_err(Error::thread)?;
        Ok(outcome)
    }

    /// Sends the records to a new dump in place of the sinks, under these filters. Call it, and
    /// [`Interpreter::end_recording`], after an [`Errand::Settle`].
    pub fn begin_recording(&self, dump: &Path, filters: &[(&str, &str)]) -> Result<(), Error> {
        let recording = self.logger.begin_recording(dump, filters)?;
        lock(&self.recordings).push((dump.into(), recording));
        Ok(())
    }

    /// Finishes that dump, and puts the filters back.
    pub fn end_recording(&self, dump: &Path) -> Result<(), Error> {
        let mut recordings = lock(&self.recordings);
        let Some(at) = recordings.iter().position(|open| *open.0 == *dump) else {
            return Ok(());
        };
        let (_, ended) = recordings.remove(at);
        let later = recordings.get_mut(at).map(|open| &mut open.1);
        self.logger.end_recording(ended, later)
    }
}

fn run(logger: &Logger, errand: Errand) -> Result<(), Error> {
    if matches!(errand, Errand::Settle | Errand::Sync) {
        logger.wait_for_emulations();
    }
    let gpus = logger.gpus();
    match errand {
        Errand::CatchUp => {
            let failed = gpus.iter().filter(|gpu| gpu.ring().has_failures());
            for gpu in failed {
                logger.report_crashes(Some(gpu.context()));
            }
            gpus.iter().try_for_each(|gpu| gpu.ring().pass_on_news())
        }
        Errand::Settle => {
            // A crash that has been reported is not printed again.
            let sound = gpus.iter().filter(|gpu| !gpu.ring().has_crashed());
            logger.sync_gpus(sound)
        }
        Errand::Sync => logger.sync_gpus(&gpus),
        Errand::Close => logger.close_within(KernelWait::AT_EXIT),
    }
}
