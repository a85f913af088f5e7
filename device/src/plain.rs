//! Calls in plain Rust, on a CPU thread that is no kernel's. They print and panic as std's macros do.

use std::vec::Vec;

use gprint_decode::sink::{HostCall, shows_on_host};

use crate::Format;
use crate::arch::emulation;
use crate::format::{Encoder, Output};
use crate::site::{Descriptor, Site};

impl Output for Vec<u8> {
    fn put(&mut self, bits: u64, size: usize) {
        self.extend(&bits.to_le_bytes()[..size]);
    }
}

/// Whether this thread runs no kernel.
#[inline]
pub(crate) fn is_running() -> bool {
    emulation::with(|_| ()).is_none()
}

pub(crate) fn admits<S: Site>() -> bool {
    shows_on_host(
        gprint_decode::level_from_byte(S::PLACE.level),
        S::PLACE.target,
    )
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
    if let Some(Err(error)) =
        with_call::<S, A, _>(arguments, |call| call.record().then(|| call.print()))
    {
        panic!("failed printing a kernel's call: {error}");
    }
}

#[cold]
#[track_caller]
pub(crate) fn fail<S: Site, A: Format>(arguments: &A) -> ! {
    panic!("{}", with_call::<S, A, _>(arguments, |call| call.message))
}
