//! Runs C++ kernels on the emulator. The headers in `cpp/emulator/gprint_emulator` declare these
//! functions, and say what each asks of its caller.

mod bridge;

use std::ffi::{c_char, c_void};

use gprint::{Dim, Logger};

use crate::status::{Status, text, with};

/// Calls `run` with `context` once for each thread of a launch. No exception leaves `run`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_emulate(
    logger: *mut Logger,
    name: *const c_char,
    grid: *const u32,
    block: *const u32,
    shared_bytes: usize,
    run: unsafe extern "C" fn(*const c_void),
    context: *const c_void,
) -> Status {
    // The launch refuses far fewer bytes than this.
    let shared_bytes = u32::try_from(shared_bytes).unwrap_or(u32::MAX);
    // SAFETY: the header passes a logger and a name, or nulls, three sizes for each of grid and block, and a
    // kernel that may run on several threads at once.
    unsafe {
        let sizes = [grid, block].map(|sizes| sizes.cast::<[u32; 3]>().read());
        let [grid, block] = sizes.map(|[x, y, z]| Dim::from((x, y, z)));
        with(logger, |logger| {
            let name = (!name.is_null())
                .then(|| text("the name", name))
                .transpose()?;
            Ok(logger.emulate_cpp(name, (grid, block, shared_bytes), &|| run(context))?)
        })
    }
}
