//! The handle: the words in each module from which its kernels learn the ring and the filters.

use gprint_wire::ring::{gate, handle};

use super::filters::Filters;
use super::shared::{Setup, Shared};
use crate::model::{Memory, Overflow};

pub(crate) type Handle = [u64; handle::WORDS];

/// The handle of this ring under these filters. Its token is left zero.
pub(super) fn describe(ring: &Shared, setup: &Setup, filters: &Filters) -> Handle {
    let (config, (address, words)) = (ring.config, setup.extent);
    // The emulator meets its places as they run.
    let switches = setup.places.gate(filters, ring.source.device.is_some())
        | (u32::from(config.memory == Memory::Mapped) * gate::FENCE)
        | (u32::from(config.overflow == Overflow::KeepLast) * gate::KEEP_LAST);
    let waits = config.writers_wait();
    // Two are added, since the clock's first tick may come at once.
    let ticks = (ring.writers_patience().as_nanos() >> handle::TICK_SHIFT) + 2;
    let ticks = ticks.min(handle::MAX_PATIENCE.into()) as u64;

    let mut made = [0; handle::WORDS];
    made[handle::GATE] = switches.into();
    made[handle::RING] = address;
    made[handle::RING_MASK] = words as u64 - 1;
    made[handle::CONTROL] = ring.control.address();
    made[handle::MAILBOX] = ring.mailbox.address();
    made[handle::PATIENCE] = if waits { ticks } else { 0 };
    made[handle::BUDGET] = filters.limit.unwrap_or(0);
    made[handle::FOCUS..].copy_from_slice(&filters.focus.words());
    made
}
