//! Turns a kernel's panic into the report that a GPU's panic handler would send.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Once};

use gprint_device::__private::report_panic_at;

use crate::util::{lock, panic_text};

/// The payload that unwinds a thread whose launch has ended.
pub(super) struct Stopped;

#[derive(Default)]
pub(super) struct Panic {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) message: String,
}

impl Panic {
    /// Sends the report, and traps.
    fn report(&self) -> ! {
        report_panic_at(&self.file, self.line, self.column, &self.message)
    }
}

/// A worker's latest panics that have not been reported, oldest first. A panic in a destructor
/// makes three, and then aborts.
pub(super) type Unreported = Arc<Mutex<Vec<Panic>>>;
const MAX_UNREPORTED: usize = 3;

thread_local! {
    /// Only on a worker.
    static UNREPORTED: RefCell<Option<Unreported>> = const { RefCell::new(None) };
}

/// Only a hook learns where a panic was. Other threads' panics go to the hook that was there.
pub(super) fn install_hook() {
    static INSTALLED: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let unreported = UNREPORTED.try_with(|list| list.borrow().clone());
            let (Ok(Some(unreported)), Some(at)) = (unreported, info.location()) else {
                return earlier(info);
            };
            let mut unreported = lock(&unreported);
            if unreported.len() == MAX_UNREPORTED {
                unreported.remove(0);
            }
            unreported.push(Panic {
                file: at.file().to_owned(),
                line: at.line(),
                column: at.column(),
                message: panic_text(info.payload()).to_owned(),
            });
        }));
    });
}

/// From now on, this OS thread's panics are a kernel's, and go to `unreported`.
pub(super) fn collect(unreported: &Unreported) {
    UNREPORTED.set(Some(Arc::clone(unreported)));
}

fn take_latest() -> Option<Panic> {
    UNREPORTED.with_borrow(|list| std::mem::take(&mut *lock(list.as_ref()?)).pop())
}

/// For a thread that will never finish unwinding: reports the panic, if one is the cause.
pub(super) fn report_unfinished() {
    if let Some(panic) = take_latest() {
        panic.report();
    }
}

/// Runs one GPU thread to its end, whatever that is.
pub(super) fn run_reporting(kernel: &dyn Fn()) {
    // A panic ends the launch with an error, which tells the caller not to trust the kernel's data.
    if let Err(payload) = catch_unwind(AssertUnwindSafe(kernel))
        && !payload.is::<Stopped>()
    {
        // The program may have replaced the hook, and then only the message is known.
        let panic = Panic {
            message: panic_text(&*payload).to_owned(),
            ..take_latest().unwrap_or_default()
        };
        // The report ends in a trap, which unwinds.
        let _ = catch_unwind(AssertUnwindSafe(|| panic.report()));
    }
}
