// `arch` on gprint's emulator. The functions are documented beside their PTX twins.
//
// Another OS thread may make a lane's write, so the indices come from the emulator, and not from
// `threadIdx` and its relatives.
#pragma once

#include <cuda_runtime.h>

#include "../base.cuh"
#include "../constants.cuh"

#define GPRINT_DETAIL_BREAKPOINT() __brkpt()

namespace gprint::detail::ring::arch {

/// Outside an emulation the handle is all zeros, like an unattached module's.
inline u32 switches() { return static_cast<u32>(gprint_detail_handle(wire::handle::kGate)); }
inline u64 control_address() { return gprint_detail_handle(wire::handle::kControl); }

inline Index as_index(const uint32_t (&axes)[3]) { return {axes[0], axes[1], axes[2]}; }
inline Index thread_index() { return as_index(emulator::position().thread); }
inline Index block_index() { return as_index(emulator::position().block); }
inline Index block_dim() { return as_index(emulator::position().block_dim); }
inline u32 lanes_below() { return (1U << emulator::position().lane) - 1; }
inline u32 grid_id() { return emulator::position().grid_id; }
inline u64 now() { return gprint_detail_now(); }

/// Its `Turn` also serves the calls that `write` makes.
template <class Write>
bool write_together(u64 key, bool ends_record, const Write& write) {
  const auto call = [](const void* context, uint32_t lanes) -> bool {
    return (*static_cast<const Write*>(context))(lanes);
  };
  const emulator::Turn turn;
  return gprint_detail_write_batch(key, ends_record, call, &write);
}

inline u32 split(u32 group, u64 key) { return gprint_detail_split(group, key); }
inline void join(u32 group) { gprint_detail_sum(group, 0); }

inline u64 broadcast(u32 group, u64 value) {
  return gprint_detail_sum(group, (group & lanes_below()) == 0 ? value : 0);
}

/// As on a GPU, only the lowest lane gets the sum.
inline u64 sum(u32 group, u64 value) {
  const u64 total = gprint_detail_sum(group, value);
  return (group & lanes_below()) == 0 ? total : value;
}

GPRINT_DETAIL_UNCHECKED inline void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void pause() { gprint_detail_pause(); }
[[noreturn]] inline void trap() { __trap(); }

// NOLINTNEXTLINE(performance-no-int-to-ptr): the ring's protocol has addresses as numbers.
inline u64* word(u64 address) { return reinterpret_cast<u64*>(address); }

/// Every load is an acquire, which pairs with `store` and with the host's release of the tail.
GPRINT_DETAIL_UNCHECKED inline u64 load(u64 address) {
  return __atomic_load_n(word(address), __ATOMIC_ACQUIRE);
}
inline u64 load_acquire(u64 address) { return load(address); }
inline u64 load_cached(u64 address) { return load(address); }
GPRINT_DETAIL_UNCHECKED inline void store(u64 address, u64 value) {
  __atomic_store_n(word(address), value, __ATOMIC_RELEASE);
}

inline void store_pair(u64 address, u64 first, u64 second) {
  store(address, first);
  store(address + 8, second);
}

GPRINT_DETAIL_UNCHECKED inline u64 fetch_add(u64 address, u64 value) {
  return __atomic_fetch_add(word(address), value, __ATOMIC_RELAXED);
}

GPRINT_DETAIL_UNCHECKED inline u64 fetch_or(u64 address, u64 value) {
  return __atomic_fetch_or(word(address), value, __ATOMIC_RELAXED);
}

GPRINT_DETAIL_UNCHECKED inline u64 compare_exchange(u64 address, u64 expected, u64 desired) {
  __atomic_compare_exchange_n(word(address), &expected, desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
}

inline u32 count_ones(u32 bits) { return static_cast<u32>(__builtin_popcount(bits)); }
inline u32 opaque(u32 value) { return value; }
inline u64 opaque_word(u64 value) { return value; }
inline void keep_in_memory(const void* /*value*/) {}

}  // namespace gprint::detail::ring::arch
