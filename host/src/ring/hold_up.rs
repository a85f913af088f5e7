//! How long the host has been behind its writers without a break, and what follows from that.

use std::sync::Once;
use std::time::{Duration, Instant};

use super::config::WATCHDOG_WAIT;
use super::shared::Shared;
use crate::util::warn;

/// How long a kernel waits for an unoptimised logger before a warning. By then the program looks hung.
const UNOPTIMISED_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct HoldUp {
    since: Option<Instant>,
    is_too_long: bool,
}

impl HoldUp {
    /// Whether writers must stop waiting for room, to end before the GPU's watchdog ends them.
    pub(super) fn is_too_long(&self) -> bool {
        self.is_too_long
    }

    /// Updates how long the host has been behind, and warns once if that is too long. `is_behind` says
    /// whether the last step left more to be read.
    pub(super) fn note(&mut self, is_behind: bool, ring: &Shared) {
        static SAID_WATCHDOG: Once = Once::new();
        static SAID_UNOPTIMISED: Once = Once::new();
        if !is_behind || !ring.config.writers_wait() || ring.source.device.is_none() {
            return *self = Self::default();
        }
        let behind = self.since.get_or_insert_with(Instant::now).elapsed();
        self.is_too_long = ring.config.has_watchdog && behind >= WATCHDOG_WAIT;
        // Another thread says it, since stderr may be the very thing that is slow.
        let say =
            |text: &'static str| drop(crate::util::spawn("gprint advice", move || warn(text)));
        if self.is_too_long {
            SAID_WATCHDOG.call_once(|| say("this GPU drives a display, and its watchdog ends long kernels, so they wait only a second for the host; set GPRINT_PATIENCE to wait longer, or raise GPRINT_RING"));
        }
        if !gprint_decode::IS_OPTIMISED && behind >= UNOPTIMISED_WAIT {
            SAID_UNOPTIMISED.call_once(|| say("a kernel is waiting for the logger, which was built without optimisation; add `opt-level = 3` under `[profile.dev.package.gprint]` and `[profile.dev.package.gprint-decode]` in Cargo.toml, or run with --release"));
        }
    }
}
