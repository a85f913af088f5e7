// What routed PTX calls in place of vprintf and __assertfail. writer.ptx is nvcc's output for this
// file, and table.rs fills in the structs below.
#include <gprint/detail/record.cuh>

// CUDA's headers declare these in other forms, so the router gives them their real names.
extern "C" __device__ int cuda_vprintf(const char* format, const char* arguments);
extern "C" __device__ void cuda_assertfail(const char* claim, const char* file, unsigned line,
                                           const char* function, gprint::detail::u64 char_bytes);

namespace gprint::detail::route {

/// What a step does with the argument at its offset.
enum class Action : u64 {  // NOLINT(performance-enum-size): the table is made of words.
  copy_four,
  copy_eight,
  /// These make a double the narrower float that it was promoted from.
  to_single,
  to_half,
  to_bfloat,
  /// A C string of at most `extra` bytes.
  string,
  /// The same, with its limit in the int at the offset `extra`.
  string_with_precision,
  /// An element's index in a tile's next dimension, whose extent is `extra`.
  index,
};

struct Step {
  Action action;
  u64 offset;
  u64 extra;
};

/// One call site. A table of them ends with a null `text`.
struct Route {
  /// The format, or an assert's claim.
  const char* text;
  /// An assert's line, or 0 for a print.
  u64 line;
  /// The site's card.
  const u64* card;
  /// How many calls a thread makes for one tile, or 0 if the site prints no tile.
  u64 calls;
  /// A tile's `Part`, without its index and turn.
  u64 part;
  const Step* steps;
  u64 step_count;
};

/// Null if CUDA is to have the call: its text is unknown, or no logger has attached the module.
GPRINT_DETAIL_INLINE const Route* find(const Route* route, const char* text, u64 line) {
  while (route->text != nullptr && (route->text != text || route->line != line)) ++route;
  const bool is_attached = GPRINT_DETAIL_HANDLE[wire::handle::kControl] != 0;
  return route->text != nullptr && is_attached ? route : nullptr;
}

template <class Ty>
GPRINT_DETAIL_INLINE Ty argument(const char* arguments, u64 offset) {
  return *reinterpret_cast<const Ty*>(arguments + offset);
}

GPRINT_DETAIL_INLINE u64 number(const Step& step, const char* arguments) {
  if (step.action == Action::copy_four || step.action == Action::index) {
    return argument<u32>(arguments, step.offset);
  }
  const u64 bits = argument<u64>(arguments, step.offset);
  const float single = static_cast<float>(__longlong_as_double(static_cast<long long>(bits)));
  u16 half = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(single));
  switch (step.action) {
    case Action::to_single:
      return __float_as_uint(single);
    case Action::to_half:
      return half;
    case Action::to_bfloat:
      return __float_as_uint(single) >> 16;
    default:
      return bits;
  }
}

/// The low 16 bits of `turn` count this thread's calls for the present tile, and the rest its
/// tiles.
GPRINT_DETAIL_INLINE u32 send_part(const Route& route, const char* arguments, u32 turn) {
  const u32 lanes = __activemask();
  const bool is_scalar = route.step_count == 0 || route.steps[0].action != Action::index;
  u32 lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if ((!is_scalar || lane == 0) && writer::level_is_on(0)) {
    u64 index = 0;
    u64 value = 0;
#pragma unroll 1
    for (u64 n = 0; n != route.step_count; ++n) {
      const Step& step = route.steps[n];
      value = number(step, arguments);
      if (step.action == Action::index) index = index * step.extra + value;
    }
    const u64 part[] = {route.part | index | u64{turn >> 16} << 32, value};
    // A tile belongs to no thread, so only blocks and launches are in focus.
    writer::send_whole<2>(wire::request::kFilter | wire::request::kOfBlock, route.card, part);
  }
  // Lanes that ran ahead into an endless loop would keep the first from ever sending.
  __syncwarp(lanes);
  return (turn & 0xFFFFU) + 1 == route.calls ? (turn | 0xFFFFU) + 1 : turn + 1;
}

GPRINT_DETAIL_INLINE void send_record(const Route& route, const char* arguments) {
  writer::Pieces<wire::call::kTextWords> record;
  if (!writer::level_is_on(0) || !record.begin(wire::request::kFilter, route.card)) return;
#pragma unroll 1
  for (u64 n = 0; n != route.step_count; ++n) {
    const Step& step = route.steps[n];
    if (step.action == Action::copy_four || step.action == Action::copy_eight) {
      record.put(number(step, arguments), step.action == Action::copy_four ? 4 : 8);
      continue;
    }
    CString string(argument<const char*>(arguments, step.offset));
    // A negative precision is none, and becomes a limit that no string reaches.
    string.most = step.action == Action::string
                      ? step.extra
                      : static_cast<u64>(argument<int>(arguments, step.extra));
    encode_value(record, string, wire::types::kMaxSlice);
  }
  record.end();
}

/// What a module without tiles passes as its turn.
constexpr u32 NO_TURN = ~0U;

/// It gives the next `turn`. For `NO_TURN` it gives what vprintf does: the number of arguments.
extern "C" __device__ __noinline__ __attribute__((used)) u32 gprint_print(const char* format,
                                                                          const char* arguments,
                                                                          const Route* routes,
                                                                          u32 turn) {
  const Route* const route = find(routes, format, 0);
  if (route != nullptr && route->calls != 0) return send_part(*route, arguments, turn);
  if (route != nullptr) send_record(*route, arguments);
  const u32 count = route != nullptr ? static_cast<u32>(route->step_count)
                                     : static_cast<u32>(cuda_vprintf(format, arguments));
  return turn == NO_TURN ? count : turn;
}

/// Reports the failure, and has CUDA end the launch, so that the framework sees its usual error.
extern "C" __device__ __noinline__ __attribute__((used)) void gprint_fail(
    const char* claim, const char* file, unsigned line, const char* function, u64 char_bytes,
    const Route* routes) {
  if (const Route* const route = find(routes, claim, line); route != nullptr) {
    writer::send_whole<0>(wire::request::kFail, route->card, nullptr);
    // The block's other warps may not yet have sent their parts of the tiles before the assert.
    constexpr u32 PAUSES = 2000;
#pragma unroll 1
    for (u32 n = 0; n != PAUSES; ++n) __nanosleep(1000);
  }
  cuda_assertfail(claim, file, line, function, char_bytes);
}

}  // namespace gprint::detail::route
