//! The filters besides the level: focus, site and budget. The host may change any of them during a
//! launch, which may then see the old setting or the new.

use gprint_wire::call::{answer, request};
use gprint_wire::ring::{LAUNCH_SLOTS, control, gate, picked_entry};

use super::control::Control;
use crate::arch::{self, Stack, writers_switches as switches};

/// Room for a half word for each of the focus's ranges.
pub(super) const SCRATCH_WORDS: usize = 6;

/// Answers whether this thread is to write a record at the place, and spends the budget.
///
/// # Safety
/// `scratch` is [`SCRATCH_WORDS`] that nothing else uses.
#[inline(always)]
pub(super) unsafe fn apply(asked: u32, place: u64, scratch: Stack) -> u32 {
    if switches() & (gate::FOCUS | gate::PLACES) == 0 {
        return answer::YES;
    }
    let Some(control) = Control::at(arch::writers_control()) else {
        return if arch::note_missed_call(arch::writers_handle()) {
            answer::UNHEARD
        } else {
            answer::NO
        };
    };
    let mut entry = 0;
    if switches() & gate::PLACES != 0 && asked & request::ONLY_FOCUS == 0 {
        entry = place_entry(control, place);
    }
    (entry & control::MUTED as u32 == 0
        // SAFETY: the caller's promise.
        && (switches() & gate::FOCUS == 0 || unsafe { in_focus(control, asked, scratch) })
        && (switches() & gate::BUDGET == 0
            || arch::opaque(asked) & request::ONLY_FOCUS != 0
            || spend_budget(control, entry)))
    .into()
}

/// Whether the value is in one of the focus's ranges, whose word is `range`.
#[inline(always)]
fn within(value: u32, range: u64) -> bool {
    value.wrapping_sub(range as u32) <= (range >> 32) as u32
}

/// # Safety
/// As for [`apply`].
#[inline(always)]
unsafe fn in_focus(control: Control, asked: u32, scratch: Stack) -> bool {
    // SAFETY: the caller's promise, and the focus has a range for each word.
    unsafe {
        // The thread's coordinates wait on the stack, in the order of the ranges.
        let mut linear = 0;
        macro_rules! axes {
            ($($axis:literal)*) => {$(
                let block = arch::block_index()[$axis];
                let (thread, dim) = (arch::thread_index()[$axis], arch::block_dim()[$axis]);
                scratch.store_half::<$axis>(block);
                scratch.store_half::<{ 3 + $axis }>(thread);
                scratch.store_half::<{ 6 + $axis }>(block.wrapping_mul(dim).wrapping_add(thread));
                linear = linear * dim + thread;
            )*};
        }
        axes!(2 1 0);
        scratch.store_half::<9>(linear / 32);
        scratch.store_half::<10>(linear % 32);
        let mut range = if asked & request::OF_BLOCK != 0 {
            3
        } else {
            11
        };
        while range != 0 {
            range = arch::opaque(range - 1);
            let wanted = arch::load_cached(control.word(control::FOCUS + range as usize));
            if !within(scratch.load_half(range), wanted) {
                return false;
            }
        }
    }
    switches() & gate::LAUNCHES == 0 || is_launch_picked(control)
}

#[inline(always)]
fn is_launch_picked(control: Control) -> bool {
    let grid = arch::grid_id();
    let entry = control.word(control::PICKED + grid as usize % LAUNCH_SLOTS);
    // SAFETY: the slot is within the table. The launch's tag wrote it before the launch began.
    let entry = unsafe { arch::load_cached(entry) };
    entry == picked_entry(grid)
        || entry as u32 != grid && within(grid, control.setting::<{ control::UNTAGGED }>())
}

/// The low half of the place's entry in the table, or what stands for it if it has none.
#[inline(always)]
pub(super) fn place_entry(control: Control, place: u64) -> u32 {
    let mut slot = place as u32;
    loop {
        let index = slot % control::PLACE_SLOTS as u32;
        // SAFETY: the index is within the table. At most half of it is full, so the loop ends.
        let entry = unsafe { arch::load_cached(control.word(control::PLACES + index as usize)) };
        if entry == 0 {
            return place as u32 % control::UNLISTED_PLACES as u32;
        } else if entry >> 16 == place {
            return entry as u32;
        }
        slot = slot.wrapping_add(1);
    }
}

/// Where an entry's counters are. It is below `MAX_PLACES`.
#[inline(always)]
pub(super) fn place_index(entry: u32) -> usize {
    entry as usize % control::MAX_PLACES
}

/// Takes one record from the place's budget for this launch, or counts one as held back.
///
/// The count shares a word with a stamp that names the launch. The first thread that finds another
/// launch's stamp there starts the count again.
#[inline(always)]
fn spend_budget(control: Control, entry: u32) -> bool {
    const COUNT_BITS: u32 = 40;
    let count = |word: u64| word & ((1 << COUNT_BITS) - 1);
    let (index, grid) = (place_index(entry), arch::grid_id());
    let way = control.word(
        control::BUDGETS + index * control::BUDGET_WAYS + grid as usize % control::BUDGET_WAYS,
    );
    let epoch = control.setting::<{ control::MARK }>() as u32;
    let stamp = (grid / control::BUDGET_WAYS as u32).wrapping_add(epoch.wrapping_mul(0x9E37_79B1))
        & 0xFF_FFFF;
    // SAFETY: both words are within the control block. They are counters that guard no other
    // memory, so relaxed operations are enough.
    unsafe {
        let seen = loop {
            let seen = arch::load(way);
            if (seen >> COUNT_BITS) as u32 == stamp {
                break seen;
            }
            arch::compare_exchange(way, seen, u64::from(stamp) << COUNT_BITS);
        };
        // A spent count is left alone, so that no number of calls can carry it into the stamp.
        let budget = control.setting::<{ control::BUDGET }>();
        let allowed = count(seen) < budget && count(arch::fetch_add(way, 1)) < budget;
        if !allowed {
            let held = control::COUNTERS + index * control::PLACE_COUNTERS + control::HELD;
            arch::fetch_add(control.word(held), 1);
        }
        allowed
    }
}
