// The PTX instructions that log calls use, for sm_70 and up.
//
// A compiler may copy an `asm` into the arms of a branch, or merge two. `write_together` is right
// for whichever lanes reach it together. The other warp instructions name their lanes, and since
// sm_70 they meet even from different copies of the code.
//
// The statements are `volatile`, so they keep their order among themselves, and are not hoisted
// into registers that the kernel must then hold. Only the load of the switches is not.
#pragma once

#include "../base.cuh"
#include "../constants.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "gprint needs compute capability 7.0 or later: compile with -arch=sm_70 or higher"
#endif

// The handle, through which kernels find their ring. The host fills it in.
//
// Under nvcc each translation unit has its own, also with -rdc: the host's side of an inline
// variable would be merged across shared libraries, whose device code is not. Without -rdc it keeps
// this name in the image. NVRTC has no host pass, so there the name is the only way to find it.
#if !defined(__CUDACC_RTC__)
[[maybe_unused]] static __device__ gprint::detail::u64
    GPRINT_DETAIL_HANDLE[gprint::detail::wire::handle::kWords] = {
        gprint::detail::wire::gate::kFresh};
#else
extern "C" {
#ifdef __CUDACC_RDC__
inline
#endif
    __device__ gprint::detail::u64 GPRINT_DETAIL_HANDLE[gprint::detail::wire::handle::kWords] = {
        gprint::detail::wire::gate::kFresh};
}
#endif

/// Stops in the debugger. As a macro, its instructions belong to the user's line. A debugger may
/// report the instruction after the breakpoint, so that one must be ours too.
#define GPRINT_DETAIL_BREAKPOINT() asm volatile("brkpt; nanosleep.u32 0;" ::: "memory")

namespace gprint::detail::ring::arch {

/// A relaxed load.
GPRINT_DETAIL_INLINE u64 load(u64 address) {
  u64 value;
  asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

/// An acquire load.
GPRINT_DETAIL_INLINE u64 load_acquire(u64 address) {
  u64 value;
  asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

/// A relaxed load that may be served from the multiprocessor's cache. It sees every write that was
/// done before the launch began, and perhaps later ones.
GPRINT_DETAIL_INLINE u64 load_cached(u64 address) {
  u64 value;
  asm volatile("ld.relaxed.cta.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

/// A relaxed store.
GPRINT_DETAIL_INLINE void store(u64 address, u64 value) {
  asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

/// Two relaxed stores, in one transfer. The address is a multiple of 16.
GPRINT_DETAIL_INLINE void store_pair(u64 address, u64 first, u64 second) {
  asm volatile("st.relaxed.sys.global.v2.u64 [%0], {%1, %2};"
               :
               : "l"(address), "l"(first), "l"(second)
               : "memory");
}

/// A relaxed atomic addition in device memory. It gives the old value, as the next two do.
GPRINT_DETAIL_INLINE u64 fetch_add(u64 address, u64 value) {
  u64 old;
  asm volatile("atom.relaxed.sys.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(address), "l"(value)
               : "memory");
  return old;
}

/// A relaxed atomic or, in device memory.
GPRINT_DETAIL_INLINE u64 fetch_or(u64 address, u64 value) {
  u64 old;
  asm volatile("atom.relaxed.sys.global.or.b64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(address), "l"(value)
               : "memory");
  return old;
}

/// A relaxed compare-and-swap, in device memory.
GPRINT_DETAIL_INLINE u64 compare_exchange(u64 address, u64 expected, u64 desired) {
  u64 old;
  asm volatile("atom.relaxed.sys.global.cas.b64 %0, [%1], %2, %3;"
               : "=l"(old)
               : "l"(address), "l"(expected), "l"(desired)
               : "memory");
  return old;
}

/// A sequentially consistent fence, which the host sees too: `__threadfence_system`.
GPRINT_DETAIL_INLINE void fence() { asm volatile("fence.sc.sys;" ::: "memory"); }

/// The address of the control block in the module's handle.
GPRINT_DETAIL_INLINE u64 control_address() {
  return load_cached(__cvta_generic_to_global(&GPRINT_DETAIL_HANDLE[wire::handle::kControl]));
}

/// The handle's switches, as they were at some time during this launch. The host may change them,
/// but every value is safe to act on, so the compiler may keep or repeat the load.
GPRINT_DETAIL_INLINE u32 switches() {
  u32 switches;
  asm("ld.global.u32 %0, [%1];"
      : "=r"(switches)
      : "l"(__cvta_generic_to_global(&GPRINT_DETAIL_HANDLE[wire::handle::kGate])));
  return switches;
}

/// Marks a handle that has never been attached, so that the host can say that a call went
/// unrecorded. The swap fails if the host has written the switches meanwhile. It orders nothing.
GPRINT_DETAIL_INLINE void note_missed_call() {
  const u64 gate = __cvta_generic_to_global(&GPRINT_DETAIL_HANDLE[wire::handle::kGate]);
  if (load(gate) != wire::gate::kFresh) return;
  [[maybe_unused]] const u64 before =
      compare_exchange(gate, wire::gate::kFresh, wire::gate::kMissed);
#ifdef __CUDACC_RTC__
  // No host knows of this module, so CUDA's own printf has to say it.
  if (before == wire::gate::kFresh) {
    printf(
        "gprint: a call in a module from NVRTC is lost, as no logger has attached it; call "
        "logger.attach(module, image)\n");
  }
#endif
}

GPRINT_DETAIL_INLINE Index thread_index() {
  Index index;
  asm volatile("mov.u32 %0, %%tid.x; mov.u32 %1, %%tid.y; mov.u32 %2, %%tid.z;"
               : "=r"(index.x), "=r"(index.y), "=r"(index.z));
  return index;
}

GPRINT_DETAIL_INLINE Index block_index() {
  Index index;
  asm volatile("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%ctaid.y; mov.u32 %2, %%ctaid.z;"
               : "=r"(index.x), "=r"(index.y), "=r"(index.z));
  return index;
}

GPRINT_DETAIL_INLINE Index block_dim() {
  Index size;
  asm volatile("mov.u32 %0, %%ntid.x; mov.u32 %1, %%ntid.y; mov.u32 %2, %%ntid.z;"
               : "=r"(size.x), "=r"(size.y), "=r"(size.z));
  return size;
}

/// A mask of the lanes below this one.
GPRINT_DETAIL_INLINE u32 lanes_below() {
  u32 mask;
  asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
  return mask;
}

GPRINT_DETAIL_INLINE u32 grid_id() {
  u64 id;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
  return static_cast<u32>(id);
}

/// Nanoseconds on the device's clock.
GPRINT_DETAIL_INLINE u64 now() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

GPRINT_DETAIL_INLINE u32 count_ones(u32 bits) { return static_cast<u32>(__popc(bits)); }

/// The number of the lowest bit that is set. There is one.
GPRINT_DETAIL_INLINE u32 lowest_bit(u32 bits) {
  return static_cast<u32>(__ffs(static_cast<int>(bits)) - 1);
}

/// Gives the value back, in a way that keeps the compiler from knowing or reusing it.
GPRINT_DETAIL_INLINE u32 opaque(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// As `opaque`, for 64 bits.
GPRINT_DETAIL_INLINE u64 opaque_word(u64 value) {
  asm volatile("" : "+l"(value));
  return value;
}

/// Has the compiler keep the object in memory, and load it again after each instruction of this
/// header that touches memory. So it takes no registers meanwhile.
GPRINT_DETAIL_INLINE void keep_in_memory(const void* object) {
  asm volatile("" ::"l"(object) : "memory");
}

/// Calls `write` with the lanes that are here together with the same key.
///
/// `write` runs none of the user's code. The second argument says that the thread's record is whole
/// once it returns. If that is false, the result is that of `write`: whether the record goes on.
template <class Write>
GPRINT_DETAIL_INLINE bool write_together(u64 key, bool /*ends_record*/, const Write& write) {
  u32 group;
  asm volatile("{ .reg .b32 active; activemask.b32 active; match.any.sync.b64 %0, %1, active; }"
               : "=r"(group)
               : "l"(key)
               : "memory");
  return write(group);
}

/// The lanes of the group that have the same key.
GPRINT_DETAIL_INLINE u32 split(u32 group, u64 key) { return __match_any_sync(group, key); }

/// The value of the group's lowest lane.
GPRINT_DETAIL_INLINE u64 broadcast(u32 group, u64 value) {
  return __shfl_sync(group, value, static_cast<int>(lowest_bit(group)));
}

/// In the group's lowest lane, the wrapping sum of its values. Other lanes get any value.
GPRINT_DETAIL_INLINE u64 sum(u32 group, u64 value) {
  // A full warp adds in pairs, in five steps. In any other group the lowest lane adds each of the
  // others. One loop serves both, since every shuffle in the code makes a kernel slower to load.
  const bool is_full = group == ~0U;
  u32 steps = is_full ? 0b11111U : group & (group - 1);
  while (steps != 0) {
    const u32 step = lowest_bit(steps);
    const u32 below = lanes_below();
    const u32 lane = is_full ? count_ones(below) ^ (1U << step) : step;
    const u64 theirs = __shfl_sync(group, value, static_cast<int>(lane));
    if (is_full || (group & below) == 0) {
      value += theirs;
    }
    steps = opaque(steps & (steps - 1));
  }
  return value;
}

/// Waits for the group, and orders its stores before what follows.
GPRINT_DETAIL_INLINE void join(u32 group) {
  asm volatile("bar.warp.sync %0;" ::"r"(group) : "memory");
}

/// Sleeps for about a microsecond, in a loop that waits for other threads.
GPRINT_DETAIL_INLINE void pause() { asm volatile("nanosleep.u32 1000;" ::: "memory"); }

/// Ends the launch with an error.
[[noreturn]] GPRINT_DETAIL_INLINE void trap() {
  for (;;) {
    asm volatile("trap;" ::: "memory");
  }
}

}  // namespace gprint::detail::ring::arch
