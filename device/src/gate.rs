//! The run-time filters: level, focus, site and budget. They run before a call's arguments do.

use gprint_wire::ring::{control, gate, handle};

use crate::arch::{self, switches};
use crate::site::Site;

/// The address of a word of the control block.
#[inline(always)]
pub(crate) fn control_word(index: usize) -> u64 {
    arch::word_at(arch::handle::<{ handle::CONTROL }>(), index)
}

/// The address of a word of the mailbox.
#[inline(always)]
pub(crate) fn mailbox_word(index: usize) -> u64 {
    arch::word_at(arch::handle::<{ handle::MAILBOX }>(), index)
}

/// Whether this thread is to write a record at `S`.
#[inline(always)]
pub fn admits<S: Site>() -> bool {
    let switches = switches();
    if switches & const { 1 << S::PLACE.level } == 0 {
        return false;
    }
    if switches & (gate::FOCUS | gate::PLACES) == 0 {
        return true;
    }
    arch::announce_place(S::PLACE_ID, S::PLACE);
    // SAFETY: a switch is set, so a logger is attached.
    unsafe { passes_filters(S::PLACE_ID) }
}

/// Whether this thread is to stop at a `gbreak!`.
#[inline(always)]
pub fn breaks() -> bool {
    !cfg!(feature = "off") && switches() & gate::BREAK != 0 && in_focus()
}

/// # Safety
/// A logger is attached.
#[inline(always)]
unsafe fn passes_filters(place: u64) -> bool {
    if !in_focus() {
        return false;
    }
    if switches() & gate::PLACES == 0 {
        return true;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let entry = place_entry(place);
        entry & control::MUTED as u32 == 0
            && (switches() & gate::BUDGET == 0 || spend_budget(place_index(entry)))
    }
}

#[inline(always)]
fn in_focus() -> bool {
    #[inline(always)]
    fn within(value: u32, range: u64) -> bool {
        value.wrapping_sub(range as u32) <= (range >> 32) as u32
    }
    if switches() & gate::FOCUS == 0 {
        return true;
    }
    let (block, thread, dim) = (arch::block_index(), arch::thread_index(), arch::block_dim());
    macro_rules! axis {
        ($axis:literal) => {
            within(block[$axis], arch::handle::<{ handle::FOCUS + $axis }>())
                & within(
                    thread[$axis],
                    arch::handle::<{ handle::FOCUS + 3 + $axis }>(),
                )
                & within(
                    block[$axis]
                        .wrapping_mul(dim[$axis])
                        .wrapping_add(thread[$axis]),
                    arch::handle::<{ handle::FOCUS + 6 + $axis }>(),
                )
        };
    }
    axis!(0) & axis!(1) & axis!(2)
}

/// The low half of the place's entry in the table, or zero if it has none.
///
/// # Safety
/// A logger is attached.
#[inline(always)]
pub(crate) unsafe fn place_entry(place: u64) -> u32 {
    let mut slot = place as u32;
    loop {
        let index = slot % control::PLACE_SLOTS as u32;
        // SAFETY: the index is within the table. At most half of it is full, so the loop ends.
        let entry = unsafe { arch::load_settled(control_word(control::PLACES + index as usize)) };
        if entry == 0 || entry >> 16 == place {
            return entry as u32;
        }
        slot = slot.wrapping_add(1);
    }
}

#[inline(always)]
pub(crate) fn place_index(entry: u32) -> usize {
    entry as usize % control::MAX_PLACES
}

/// Takes one record from the place's budget for this launch, or counts one as held back.
///
/// # Safety
/// A logger is attached, and `index` is below `MAX_PLACES`.
#[inline(always)]
unsafe fn spend_budget(index: usize) -> bool {
    const COUNT_BITS: u32 = 40;
    let grid = arch::grid_id();
    let way = control_word(
        control::BUDGETS + index * control::BUDGET_WAYS + grid as usize % control::BUDGET_WAYS,
    );
    // SAFETY: all three words are within the control block. They are counters that guard no other
    // memory, so relaxed operations are enough.
    unsafe {
        let epoch = arch::load(control_word(control::MARK)) as u32;
        let tag = (grid / control::BUDGET_WAYS as u32)
            .wrapping_add(epoch.wrapping_mul(0x9E37_79B1))
            & 0xFF_FFFF;
        loop {
            let seen = arch::load(way);
            if (seen >> COUNT_BITS) as u32 == tag {
                break;
            }
            arch::compare_exchange(way, seen, u64::from(tag) << COUNT_BITS);
        }
        let spent = arch::fetch_add(way, 1) & ((1 << COUNT_BITS) - 1);
        let allowed = spent < arch::handle::<{ handle::BUDGET }>();
        if !allowed {
            arch::fetch_add(
                control_word(control::COUNTERS + 2 * index + control::HELD),
                1,
            );
        }
        allowed
    }
}
