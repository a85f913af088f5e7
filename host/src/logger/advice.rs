//! What the logger says on stderr when its silence could mislead.

use std::time::Duration;

use gprint_decode::{Focus, Sites};

use crate::model::Error;
use crate::ring::{Filters, Ring};
use crate::util::warn;

/// Warns that a timeout can't work under `CUDA_LAUNCH_BLOCKING=1`. It is called at the first attach in
/// a context.
pub(super) fn on_blocking_launches(timeout: Option<Duration>) {
    let blocks = std::env::var("CUDA_LAUNCH_BLOCKING").is_ok_and(|value| value.trim() == "1");
    if blocks && timeout.is_some() {
        warn(
            "under CUDA_LAUNCH_BLOCKING=1 a launch that hangs never returns, so no sync can time out and report it; unset CUDA_LAUNCH_BLOCKING",
        );
    }
}

/// Warns that the stack could not be enlarged for a module that formats in the kernel.
pub(super) fn on_short_stack(error: Error) {
    warn(format_args!(
        "log calls may overflow the GPU's stack, which could not be enlarged; free some device memory: {error}"
    ));
}

/// Says that a logger had nothing to attach.
pub(super) fn on_no_kernel(is_cpp: bool) {
    warn(match is_cpp {
        true => {
            "this logger met no kernel; it emulated none, and no file that nvcc compiled includes <gprint/gprint.cuh> and is linked to this libgprint"
        }
        false => {
            "this logger was never attached to a module, so no kernel could log to it; load with `logger.load_ptx`, or call `logger.attach`"
        }
    });
}

/// Says why nothing was logged, if the cause may be a filter. It is called when the
/// logger closes. `has_logged` says whether any record or loss ever came.
pub(super) fn on_silence(was_used: bool, has_logged: bool, filters: &Filters, rings: &[&Ring]) {
    let picks_none =
        |sites: &Sites| !rings.is_empty() && rings.iter().all(|ring| ring.none_picked(sites));
    if !picks_none(&filters.sites) {
        for (file, _) in filters.sites.items().filter(|item| picks_none(&item.1)) {
            warn(format_args!(
                "the item for {file} in GPRINT_SITES matches no log call that the logger has met"
            ));
        }
    }
    if picks_none(&filters.sites) {
        warn(
            "GPRINT_SITES matches no log call; give the file and the line on which the macro's name stands",
        );
    } else if has_logged || !was_used {
    } else if let Some(names) = rings.iter().find_map(|ring| ring.filters_hiding_all()) {
        warn(format_args!(
            "nothing was logged, as the calls were hidden by {names}"
        ));
    } else if !filters.focus.picks_all_launches() {
        warn(
            "nothing was logged: GPRINT_FOCUS picked no launch, or no thread of one, that reached a log call; launches count from 0, and a kernel is known only from `launch!`, `launch_kernel`, `emulate_named` or `GPRINT_LAUNCH`",
        );
    } else if filters.focus != Focus::default() {
        warn(
            "nothing was logged: GPRINT_FOCUS picked no thread that reached a log call; commas part x, y and z, so write several threads as a range, such as `thread=0..3`",
        );
    }
}
