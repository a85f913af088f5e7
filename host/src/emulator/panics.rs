//! Turns a kernel's panic into the report that a GPU's panic handler would send.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use gprint_device::__private::report_panic_at;

/// The payload that unwinds a thread whose launch has ended.
pub(super) struct Stopped;

thread_local! {
    static RUNS_KERNELS: Cell<bool> = const { Cell::new(false) };
    static LAST_PLACE: RefCell<(String, u32, u32)> = RefCell::default();
}

/// Only a hook learns where a panic was. Other threads' panics go to the hook that was there.
pub(super) fn install_hook() {
    static INSTALLED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if RUNS_KERNELS.get() => {
                LAST_PLACE.set((at.file().to_owned(), at.line(), at.column()))
            }
            _ => earlier(info),
        }));
    });
}

/// Runs one GPU thread to its end, whatever that is.
pub(super) fn run_reporting(kernel: &dyn Fn()) {
    RUNS_KERNELS.set(true);
    // A panic ends the launch with an error, which tells the caller not to trust the kernel's data.
    if let Err(payload) = catch_unwind(AssertUnwindSafe(kernel))
        && !payload.is::<Stopped>()
    {
        let (file, line, column) = LAST_PLACE.take();
        // The report ends in a trap, which unwinds.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            report_panic_at(&file, line, column, crate::util::panic_text(&*payload))
        }));
    }
}
