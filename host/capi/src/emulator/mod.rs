//! Runs C++ kernels on the emulator. The headers in `cpp/emulator/gprint_emulator`, and `emulate.hpp`,
//! declare these functions, and say what each asks of its caller.

mod bridge;
mod memory;

use std::ffi::{c_char, c_int, c_void};

use gprint::process::{self, Hooks, HostMemory, Watch};
use gprint::{Dim, Error, Fault, FaultKind, Logger};

use crate::status::{Failure, Status, caught, text, with};

/// `gprint_detail_kernel`.
#[repr(C)]
struct Kernel {
    name: *const c_char,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
    /// No exception leaves it.
    run: unsafe extern "C" fn(*const c_void),
    context: *const c_void,
    watch: Option<Watch>,
    give_way: Option<unsafe extern "C" fn()>,
    parameters: usize,
    parameter_bytes: usize,
    pointers: *const usize,
    pointer_count: usize,
}

impl Kernel {
    /// # Safety
    /// Its fields are as the header says.
    unsafe fn emulate(&self, logger: &Logger) -> Result<Result<(), Error>, Failure> {
        let [grid, block] = [self.grid, self.block].map(|[x, y, z]| Dim::from((x, y, z)));
        // The launch refuses far fewer bytes than this.
        let shape = (
            grid,
            block,
            u32::try_from(self.shared_bytes).unwrap_or(u32::MAX),
        );
        // SAFETY: the caller's promise.
        unsafe {
            let name = (!self.name.is_null())
                .then(|| text("the name", self.name))
                .transpose()?;
            let host = (self.parameters != 0).then(|| HostMemory {
                parameters: self.parameters..self.parameters + self.parameter_bytes,
                pointers: std::slice::from_raw_parts(self.pointers, self.pointer_count).into(),
            });
            let hooks = self.watch.map(|watch| Hooks {
                watch,
                give_way: self.give_way,
                host,
            });
            Ok(logger.emulate_cpp(name, shape, hooks, &|| (self.run)(self.context)))
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_emulate(logger: *mut Logger, kernel: &Kernel) -> Status {
    // SAFETY: the header passes a logger or null, and a kernel.
    unsafe { with(logger, |logger| Ok(kernel.emulate(logger)??)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gprint_detail_launch(kernel: &Kernel) -> c_int {
    let mut code = UNKNOWN;
    let launched = caught(|| {
        let logger = process::current()?;
        // SAFETY: the header passes a kernel.
        let outcome = unsafe { kernel.emulate(&logger) }?;
        code = outcome.as_ref().err().map_or(SUCCESS, cuda_error);
        // A hang's report has been printed.
        outcome
            .err()
            .filter(|_| code != LAUNCH_TIMEOUT)
            .into_iter()
            .for_each(process::warn);
        Ok(logger.deliver_lines()?)
    });
    launched.unwrap_or_else(|failure| process::warn(failure.message));
    code
}

// Values of `cudaError_t`.
const SUCCESS: c_int = 0;
const INVALID_CONFIGURATION: c_int = 9;
const ILLEGAL_ADDRESS: c_int = 700;
const LAUNCH_TIMEOUT: c_int = 702;
const ASSERT: c_int = 710;
const LAUNCH_FAILURE: c_int = 719;
const UNKNOWN: c_int = 999;

fn cuda_error(error: &Error) -> c_int {
    match (error.fault().map(Fault::kind), error) {
        (Some(FaultKind::Race | FaultKind::Undefined), _) => SUCCESS,
        (Some(FaultKind::Illegal | FaultKind::SharedMemory), _) => ILLEGAL_ADDRESS,
        (Some(FaultKind::Timeout), _) => LAUNCH_TIMEOUT,
        (Some(FaultKind::Assert), _) => ASSERT,
        (Some(_), _) => LAUNCH_FAILURE,
        (None, Error::Dimension { .. }) => INVALID_CONFIGURATION,
        (None, Error::Sink(_) | Error::SinkStuck { .. } | Error::Dump(_)) => SUCCESS,
        (None, _) => UNKNOWN,
    }
}
