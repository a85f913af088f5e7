// The run-time filters: level, focus, site and budget. They run before a call's arguments do.
//
// Only the test of the level is compiled into the user's code. The host may change any filter
// during a launch, which may then see the old setting or the new.
#pragma once

#include "control.cuh"

namespace gprint::detail::ring {

/// Whether the value is in one of the focus's ranges, whose word is `range`.
GPRINT_DETAIL_INLINE bool is_within(u32 value, u64 range) {
  return value - static_cast<u32>(range) <= static_cast<u32>(range >> 32);
}

GPRINT_DETAIL_INLINE bool axis_in_focus(Control control, u32 axis, u32 block, u32 thread, u32 dim) {
  const u32 first = wire::control::kFocus + axis;
  return is_within(block, control.setting(first)) &&
         is_within(thread, control.setting(first + 3)) &&
         is_within(block * dim + thread, control.setting(first + 6));
}

/// A launch's entry in `control::kPicked` if the focus picks it.
GPRINT_DETAIL_INLINE constexpr u64 picked_entry(u32 grid) { return u64{1} << 32 | grid; }
static_assert(picked_entry(wire::sample::kAxisX) == wire::sample::kPickedEntry);

/// The launch's tag wrote its entry before the launch began, so a cached load sees it.
GPRINT_DETAIL_INLINE bool is_launch_picked(Control control) {
  const u32 grid = arch::grid_id();
  const u64 entry = control.setting(wire::control::kPicked + grid % wire::kLaunchSlots);
  return entry == picked_entry(grid) ||
         (static_cast<u32>(entry) != grid &&
          is_within(grid, control.setting(wire::control::kUntagged)));
}

GPRINT_DETAIL_INLINE bool in_focus(Control control, u32 switches) {
  if ((switches & wire::gate::kFocus) == 0) {
    return true;
  }
  const Index block = arch::block_index();
  const Index thread = arch::thread_index();
  const Index dim = arch::block_dim();
  const u32 linear = thread.x + dim.x * (thread.y + dim.y * thread.z);
  return is_within(linear / 32, control.setting(wire::control::kFocus + 9)) &&
         is_within(linear % 32, control.setting(wire::control::kFocus + 10)) &&
         axis_in_focus(control, 0, block.x, thread.x, dim.x) &&
         axis_in_focus(control, 1, block.y, thread.y, dim.y) &&
         axis_in_focus(control, 2, block.z, thread.z, dim.z) &&
         ((switches & wire::gate::kLaunches) == 0 || is_launch_picked(control));
}

/// The low half of the place's entry in the table, or zero if it has none.
GPRINT_DETAIL_INLINE u32 place_entry(Control control, u64 place) {
  // At most half of the table is full, so the loop ends.
  for (u32 slot = static_cast<u32>(place);; ++slot) {
    const u64 entry = control.setting(wire::control::kPlaces + slot % wire::control::kPlaceSlots);
    if (entry == 0 || entry >> 16 == place) {
      return static_cast<u32>(entry);
    }
  }
}

/// Where an entry's counters are.
GPRINT_DETAIL_INLINE u32 place_index(u32 entry) { return entry % wire::control::kMaxPlaces; }

/// Takes one record from the place's budget for this launch, or counts one as held back.
///
/// The count shares a word with a stamp that names the launch. The first thread that finds another
/// launch's stamp there starts the count again. These counters guard no other memory, so relaxed
/// operations are enough.
GPRINT_DETAIL_INLINE bool spend_budget(Control control, u32 entry) {
  namespace words = wire::control;
  constexpr u32 kCountBits = 40;
  constexpr u64 kCount = (u64{1} << kCountBits) - 1;
  const u32 index = place_index(entry);
  const u32 grid = arch::grid_id();
  const u64 way =
      control.word(words::kBudgets + index * words::kBudgetWays + grid % words::kBudgetWays);
  const u32 epoch = static_cast<u32>(control.setting(words::kMark));
  const u32 stamp = (grid / words::kBudgetWays + epoch * 0x9E3779B1U) & 0xFFFFFFU;
  u64 seen = 0;
  while (seen = arch::load(way), static_cast<u32>(seen >> kCountBits) != stamp) {
    arch::compare_exchange(way, seen, u64{stamp} << kCountBits);
  }
  // A spent count is left alone, so that no number of calls can carry it into the stamp.
  const u64 budget = control.setting(words::kBudget);
  if ((seen & kCount) < budget && (arch::fetch_add(way, 1) & kCount) < budget) {
    return true;
  }
  arch::fetch_add(control.word(words::kCounters + index * words::kPlaceCounters + words::kHeld), 1);
  return false;
}

/// Applies the filters besides the level, and spends the budget.
GPRINT_DETAIL_OUTLINE bool passes_filters(u64 place) {
  const u32 switches = arch::switches();
  if ((switches & (wire::gate::kFocus | wire::gate::kPlaces)) == 0) {
    return true;
  }
  const Control control = Control::of_module();
  if (!control.is_attached()) {
#ifndef GPRINT_EMULATOR
    arch::note_missed_call();
#endif
    return false;
  }
  if (!in_focus(control, switches)) {
    return false;
  }
  if ((switches & wire::gate::kPlaces) == 0) {
    return true;
  }
  const u32 entry = place_entry(control, place);
  return (entry & wire::control::kMuted) == 0 &&
         ((switches & wire::gate::kBudget) == 0 || spend_budget(control, entry));
}

/// The switches, for all the calls in a kernel. nvcc then tests them once before a loop, and runs a
/// copy of it without the calls that are off. It would do neither for an inlined load.
GPRINT_DETAIL_INVARIANT u32 kernel_switches() { return arch::switches(); }

/// Whether a level is switched on: 0 for calls without one, or 1 (error) to 5 (trace).
GPRINT_DETAIL_INLINE bool level_is_on(u32 level) { return (kernel_switches() & 1U << level) != 0; }

/// Whether this thread is to write a record at the place. It spends the place's budget.
GPRINT_DETAIL_INLINE bool admits(u32 level, u64 place) {
  return level_is_on(level) && passes_filters(place);
}

/// Whether this thread is to stop at a `GBREAK`.
GPRINT_DETAIL_INLINE bool breaks() {
  const u32 switches = kernel_switches();
  if ((switches & wire::gate::kBreak) == 0) {
    return false;
  }
  const Control control = Control::of_module();
  return control.is_attached() && in_focus(control, switches);
}

}  // namespace gprint::detail::ring
