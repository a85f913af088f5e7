//! The handle: the words in each module that lead its kernels to a ring, and switch their calls on.

use gprint_wire::ring::handle;

use super::control::Control;

pub(crate) type Handle = [u64; handle::WORDS];

/// The handle of the ring with this control block. Its token is left zero.
pub(super) fn describe(control: &Control, switches: u32) -> Handle {
    let mut made = [0; handle::WORDS];
    made[handle::GATE] = switches.into();
    made[handle::CONTROL] = control.address();
    made
}
