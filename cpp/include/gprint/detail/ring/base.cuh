// The integer types and function qualifiers of the device headers. NVRTC has no <cstdint>.
#pragma once

#ifdef GPRINT_EMULATOR
#define GPRINT_DETAIL_INLINE inline
#define GPRINT_DETAIL_OUTLINE inline
#define GPRINT_DETAIL_INVARIANT inline
#define GPRINT_DETAIL_ROLLED
#else
/// A device function that is compiled into its callers.
#define GPRINT_DETAIL_INLINE __device__ __forceinline__
/// A device function that all the calls in a module share.
#define GPRINT_DETAIL_OUTLINE __device__ __noinline__ inline
/// A device function whose result the compiler may keep for the whole launch. NVRTC doesn't know
/// `[[gnu::const]]`, and MSVC has no such attribute.
#ifdef _MSC_VER
#define GPRINT_DETAIL_INVARIANT GPRINT_DETAIL_INLINE
#else
#define GPRINT_DETAIL_INVARIANT __attribute__((const)) GPRINT_DETAIL_OUTLINE
#endif
/// Stands before a loop that is not to be unrolled.
#define GPRINT_DETAIL_ROLLED _Pragma("unroll 1")
#endif

namespace gprint::detail {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

namespace ring {

/// A thread's or a block's index, or a block's size.
struct Index {
  u32 x, y, z;
};

}  // namespace ring
}  // namespace gprint::detail
