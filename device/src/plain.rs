//! Calls in plain Rust, on a CPU thread that is no kernel's. They print and panic as std's macros do.

use std::vec::Vec;

use gprint_decode::sink::{HostCall, shows_on_host};

use crate::Format;
use crate::arch::{emulation, on_cpu};
use crate::format::{Encoder, Output};
use crate::site::{Descriptor, Site};

impl Output for Vec<u8> {
    fn put(&mut self, bits: u64, size: usize) {
        self.extend(&bits.to_le_bytes()[..size]);
    }
}

/// Whether this thread runs no kernel.
#[inline(always)]
pub(crate) fn is_running() -> bool {
    on_cpu(|| emulation::with(|_| ()).is_none()).unwrap_or(false)
}

pub(crate) fn admits<S: Site>() -> bool {
    let level = || gprint_decode::level_from_byte(S::PLACE.level);
    on_cpu(move || shows_on_host(level(), S::PLACE.target)).unwrap_or(false)
}

fn with_call<S: Site, A: Format, T>(arguments: &A, action: impl FnOnce(HostCall<'_>) -> T) -> T {
    let mut bytes = Vec::new();
    Encoder::encode(&mut bytes, usize::MAX, arguments);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let call = HostCall::new(Descriptor::<S, A>::bytes(), &bytes);
    action(call.expect("gprint reads its own descriptors"))
}

#[cold]
pub(crate) fn print<S: Site, A: Format>(arguments: &A) {
    on_cpu(|| {
        if let Some(Err(error)) =
            with_call::<S, A, _>(arguments, |call| call.record().then(|| call.print()))
        {
            panic!("failed printing a kernel's call: {error}");
        }
    });
}

#[cold]
#[track_caller]
pub(crate) fn fail<S: Site, A: Format>(arguments: &A) -> ! {
    let message = || with_call::<S, A, _>(arguments, |call| call.message);
    #[cfg(not(feature = "cuda-oxide"))]
    panic!("{}", message());
    #[cfg(feature = "cuda-oxide")]
    {
        // A closure can't panic at its caller's line.
        on_cpu::<()>(|| panic!("{}:{}: {}", S::PLACE.file, S::PLACE.line, message()));
        crate::arch::trap()
    }
}
