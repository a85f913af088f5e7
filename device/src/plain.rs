//! Calls in plain Rust, on a CPU thread that is no kernel's. They print and panic as std's macros do.

use std::string::String;
use std::vec::Vec;

use gprint_decode::sink::{print_host_call, shows_on_host};

use crate::Format;
use crate::arch::emulation;
use crate::format::{Encoder, Words};
use crate::site::{Descriptor, Site};

impl Words for Vec<u64> {
    fn push(&mut self, word: u64) {
        Vec::push(self, word);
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

fn message<S: Site, A: Format>(arguments: &A) -> (gprint_decode::Site, String) {
    let mut words = Vec::new();
    Encoder::encode(&mut words, usize::MAX, arguments);
    let site = gprint_decode::Site::parse(Descriptor::<S, A>::bytes()).ok();
    let decoded =
        site.and_then(|site| Some((site.host_message(bytemuck::cast_slice(&words))?, site)));
    let (message, site) = decoded.expect("gprint reads its own descriptors");
    (site, message)
}

#[cold]
pub(crate) fn print<S: Site, A: Format>(arguments: &A) {
    let (site, message) = message::<S, A>(arguments);
    if let Err(error) = print_host_call(&site, &message) {
        panic!("failed printing the call at {site}: {error}");
    }
}

#[cold]
#[track_caller]
pub(crate) fn fail<S: Site, A: Format>(arguments: &A) -> ! {
    panic!("{}", message::<S, A>(arguments).1)
}
