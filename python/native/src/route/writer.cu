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
  u64 site;
  u64 place;
  /// How many calls a thread makes for one tile, or 0 if the site prints no tile.
  u64 calls;
  /// A tile's `Part`, without its index and turn.
  u64 part;
  const Step* steps;
  u64 step_count;
  /// It keeps a linker from dropping the descriptor.
  const void* descriptor;
};

/// Null if CUDA is to have the call: its text is unknown, or no logger has attached the module.
GPRINT_DETAIL_INLINE const Route* find(const Route* route, const char* text, u64 line) {
  while (route->text != nullptr && (route->text != text || route->line != line)) ++route;
  return route->text != nullptr && ring::Control::of_module().is_attached() ? route : nullptr;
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

/// As `ring::passes_filters`. A tile belongs to no thread, so only blocks and launches are in
/// focus.
GPRINT_DETAIL_INLINE bool tile_passes_filters(u64 place) {
  const u32 switches = ring::arch::switches();
  const ring::Control control = ring::Control::of_module();
  const ring::Index block = ring::arch::block_index();
  const auto is_picked = [&](u32 axis, u32 index) {
    return ring::is_within(index, control.setting(wire::control::kFocus + axis));
  };
  if ((switches & wire::gate::kFocus) != 0 &&
      !(is_picked(0, block.x) && is_picked(1, block.y) && is_picked(2, block.z) &&
        ((switches & wire::gate::kLaunches) == 0 || ring::is_launch_picked(control)))) {
    return false;
  }
  if ((switches & wire::gate::kPlaces) == 0) return true;
  const u32 entry = ring::place_entry(control, place);
  return (entry & wire::control::kMuted) == 0 &&
         ((switches & wire::gate::kBudget) == 0 || ring::spend_budget(control, entry));
}

/// The low 16 bits of `turn` count this thread's calls for the present tile, and the rest its
/// tiles.
GPRINT_DETAIL_INLINE u32 send_part(const Route& route, const char* arguments, u32 turn) {
  const u32 lanes = __activemask();
  const bool is_scalar = route.step_count == 0 || route.steps[0].action != Action::index;
  if ((!is_scalar || ring::arch::lanes_below() == 0) && ring::level_is_on(0) &&
      tile_passes_filters(route.place)) {
    u64 index = 0;
    u64 value = 0;
    GPRINT_DETAIL_ROLLED
    for (u64 n = 0; n != route.step_count; ++n) {
      const Step& step = route.steps[n];
      value = number(step, arguments);
      if (step.action == Action::index) index = index * step.extra + value;
    }
    ring::Stacked<2> part{
        {ring::Control::of_module(), wire::batch::site_and_words(route.site, 2), route.place, 0},
        {route.part | index | u64{turn >> 16} << 32, value}};
    ring::send(&part);
  }
  // Lanes that ran ahead into an endless loop would keep the first from ever sending.
  ring::arch::join(lanes);
  return (turn & 0xFFFFU) + 1 == route.calls ? (turn | 0xFFFFU) + 1 : turn + 1;
}

GPRINT_DETAIL_INLINE void send_record(const Route& route, const char* arguments) {
  if (!ring::admits(0, route.place)) return;
  ring::Fragments record(route.site, route.place);
  GPRINT_DETAIL_ROLLED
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
  record.finish();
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
    ring::Failure(route->site).hand_over();
    ring::wait_for_reports();
    // The block's other warps may not yet have sent their parts of the tiles before the assert.
    constexpr u32 PAUSES = 2000;
    GPRINT_DETAIL_ROLLED
    for (u32 n = 0; n != PAUSES; ++n) ring::arch::pause();
  }
  cuda_assertfail(claim, file, line, function, char_bytes);
}

}  // namespace gprint::detail::route
