//! Cleans up after an export that Ctrl-C, `kill` or a closed terminal ends.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static DRAFT_FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The folder that a signal removes before it ends the program. The signal waits while this is held,
/// so a file that is written meanwhile is whole.
pub fn hold() -> MutexGuard<'static, Option<PathBuf>> {
    DRAFT_FOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread that waits for those signals. The program still dies of the signal, so that a
/// shell's loop stops too.
#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let wanted = [SIGHUP, SIGINT, SIGTERM].into_iter();
    let mut signals = signal_hook::iterator::Signals::new(wanted.filter(|&n| !is_ignored(n)))?;
    let wait = move || {
        for signal in signals.forever() {
            let draft = hold();
            // There is nothing more to be done about a failure of either.
            let _ = draft.as_ref().map(std::fs::remove_dir_all);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

#[cfg(not(unix))]
pub fn watch() -> std::io::Result<()> {
    Ok(())
}

/// Whether the parent told this process to ignore the signal, as `nohup` does. A handler would undo that.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: `sigaction` is a C struct for which all zeros are valid. Given no new action, the call
    // only writes the current one to it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
