//! The last launch of this thread's that CUDA's runtime refused. The wrappers of `detail/runtime_calls.h`
//! tell of it, and the next sync returns it.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};

use crate::status::{Failure, Status};

/// With this many registers for each thread, a block of any size fits.
const FEW_REGISTERS: c_int = 64;

thread_local! {
    static CAUSE: RefCell<Option<CString>> = const { RefCell::new(None) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_set_refusal(
    cause: *const c_char,
    registers: c_int,
    most_threads: c_int,
) {
    let text = (!cause.is_null()).then(|| {
        // SAFETY: the header passes the runtime's text for an error.
        let mut text = unsafe { CStr::from_ptr(cause) }.to_string_lossy();
        if registers > FEW_REGISTERS {
            *text.to_mut() += &format!(
                "; a block can have {most_threads} threads at most, as this kernel's {registers} registers allow no more; log calls add to them, so give it `__launch_bounds__` with the block's size, or compile with `-maxrregcount={FEW_REGISTERS}`"
            );
        }
        CString::new(text.into_owned()).unwrap_or_default()
    });
    // A static destructor runs after its thread's variables are gone.
    CAUSE.try_with(|kept| kept.replace(text)).ok();
}

#[unsafe(no_mangle)]
extern "C" fn gprint_detail_refusal() -> *const c_char {
    let cause = CAUSE.try_with(|kept| kept.borrow().as_deref().map(CStr::as_ptr));
    cause.ok().flatten().unwrap_or(std::ptr::null())
}

/// Forgets the refusal, and returns it unless the sync has an error of its own, which says more.
pub(crate) fn after_sync(synced: Result<(), gprint::Error>) -> Result<(), Failure> {
    let cause = CAUSE.try_with(RefCell::take).ok().flatten();
    synced?;
    cause.map_or(Ok(()), |cause| {
        let cause = cause.to_string_lossy();
        let message = format_args!("CUDA refused a launch, so no thread of it ran: {cause}");
        Err(Failure::new(Status::ErrorCuda, message))
    })
}
