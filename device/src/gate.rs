//! The run-time filters: level, focus, site and budget. They run before a call's arguments do.
//!
//! Only the test of the level is compiled into the user's code. The host may change any filter
//! during a launch, which may then see the old setting or the new.

use gprint_wire::ring::{LAUNCH_SLOTS, control, gate, picked_entry};

use crate::arch::{self, switches};
use crate::control::Control;
use crate::site::Site;
use crate::unattached::Position;

/// Whether this thread is to write a record at `S`.
#[inline(always)]
pub fn admits<S: Site>() -> bool {
    #[cfg(not(target_os = "cuda"))]
    if crate::plain::is_running() {
        return crate::plain::admits::<S>();
    }
    if level_bit::<S>() == 0 {
        return false;
    }
    arch::announce_place(S::PLACE_ID, S::PLACE);
    !has_filters() || passes_filters(S::PLACE_ID, Position::of::<S>())
}

/// Not zero if the level of `S` is switched on.
#[inline(always)]
pub(crate) fn level_bit<S: Site>() -> u32 {
    switches() & const { 1 << S::PLACE.level }
}

/// Whether any filter is set besides the level.
#[inline(always)]
pub(crate) fn has_filters() -> bool {
    switches() & (gate::FOCUS | gate::PLACES) != 0
}

/// Loads the switches at the start of a kernel, so that all the calls in it share that load.
///
/// Upstream's LLVM moves no `asm!` across a barrier or out of a branch. A load in a loop costs
/// more than its instruction, as it queues behind the kernel's own. ptxas drops it if it is unused.
#[inline(always)]
pub fn load_switches() {
    arch::opaque(switches());
}

/// Runs a kernel's body, of which the compiler makes two copies: one for when all of `LEVELS` are
/// switched off, and which therefore has none of their calls.
///
/// Even a call that is never made keeps a loop's loads from being grouped. NVIDIA's compiler copies
/// such a loop by itself, and upstream's LLVM doesn't.
#[inline(always)]
#[allow(
    clippy::if_same_then_else,
    reason = "the compiler knows more in each arm"
)]
pub fn in_two_copies<const LEVELS: u32>(body: impl FnOnce()) {
    if switches() & LEVELS == 0 {
        // The arms must differ, or the compiler merges them again.
        arch::opaque(0);
        body();
        arch::opaque(0);
    } else {
        body();
    }
}

/// Whether this thread is to stop at a `gbreak!`.
#[inline(always)]
pub fn breaks() -> bool {
    !cfg!(feature = "off")
        && switches() & gate::BREAK != 0
        && Control::attached().is_some_and(in_focus)
}

/// Applies the filters besides the level, and spends the budget.
#[cold]
#[inline(never)]
pub(crate) fn passes_filters(place: u64, position: Position) -> bool {
    let Some(control) = Control::attached() else {
        position.say_call_is_lost();
        return false;
    };
    if !in_focus(control) {
        return false;
    }
    if switches() & gate::PLACES == 0 {
        return true;
    }
    let entry = place_entry(control, place);
    entry & control::MUTED as u32 == 0
        && (switches() & gate::BUDGET == 0 || spend_budget(control, entry))
}

/// Whether the value is in one of the focus's ranges, whose word is `range`.
#[inline(always)]
fn within(value: u32, range: u64) -> bool {
    value.wrapping_sub(range as u32) <= (range >> 32) as u32
}

#[inline(always)]
fn in_focus(control: Control) -> bool {
    if switches() & gate::FOCUS == 0 {
        return true;
    }
    let (block, thread, dim) = (arch::block_index(), arch::thread_index(), arch::block_dim());
    macro_rules! axis {
        ($axis:literal) => {
            within(
                block[$axis],
                control.setting::<{ control::FOCUS + $axis }>(),
            ) & within(
                thread[$axis],
                control.setting::<{ control::FOCUS + 3 + $axis }>(),
            ) & within(
                block[$axis]
                    .wrapping_mul(dim[$axis])
                    .wrapping_add(thread[$axis]),
                control.setting::<{ control::FOCUS + 6 + $axis }>(),
            )
        };
    }
    let linear = thread[0] + dim[0] * (thread[1] + dim[1] * thread[2]);
    within(linear / 32, control.setting::<{ control::FOCUS + 9 }>())
        && within(linear % 32, control.setting::<{ control::FOCUS + 10 }>())
        && axis!(0)
        && axis!(1)
        && axis!(2)
        && (switches() & gate::LAUNCHES == 0 || is_launch_picked(control))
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

/// The low half of the place's entry in the table, or zero if it has none.
#[inline(always)]
pub(crate) fn place_entry(control: Control, place: u64) -> u32 {
    let mut slot = place as u32;
    loop {
        let index = slot % control::PLACE_SLOTS as u32;
        // SAFETY: the index is within the table. At most half of it is full, so the loop ends.
        let entry = unsafe { arch::load_cached(control.word(control::PLACES + index as usize)) };
        if entry == 0 || entry >> 16 == place {
            return entry as u32;
        }
        slot = slot.wrapping_add(1);
    }
}

/// Where an entry's counters are. It is below `MAX_PLACES`.
#[inline(always)]
pub(crate) fn place_index(entry: u32) -> usize {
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
