// What calls ask of the writer.
#pragma once

#ifdef GPRINT_EMULATOR
#include "emulated.cuh"
#else
#include "gpu.cuh"
#endif

namespace gprint::detail::writer {

/// Whether a level is switched on: 0 for calls without one, or 1 (error) to 5 (trace).
GPRINT_DETAIL_INLINE bool level_is_on(u32 level) { return (switches() & 1U << level) != 0; }

/// Whether the other filters let this thread write at the place. It spends the place's budget.
GPRINT_DETAIL_INLINE bool passes_filters(u64 place, u32 asked = 0) {
  return ask(wire::request::kFilter | asked, place, 0, 0, 0, 0) == wire::answer::kYes;
}

/// Whether this thread is to stop at a `GBREAK`.
GPRINT_DETAIL_INLINE bool breaks() {
  return (switches() & wire::gate::kBreak) != 0 && passes_filters(0, wire::request::kOnlyFocus);
}

/// Sends a record of `kWords` at once. `asked` is 0, `kFilter` or `kFail`, here and below.
template <u32 kWords>
GPRINT_DETAIL_INLINE u32 send_whole(u32 asked, const void* card, const u64* words) {
  using namespace wire::request;
  asked |= kBegin | kEnd | wire::batch::kFragmentWords << kRoomShift | 8 * kWords << kBytesShift;
  if constexpr (kWords <= wire::call::kHeldWords) {
    return ask(asked | kHeld, reinterpret_cast<u64>(card), kWords > 0 ? words[0] : 0,
               kWords > 1 ? words[1] : 0, kWords > 2 ? words[2] : 0, kWords > 3 ? words[3] : 0);
  } else {
    // With one length for all such calls, nvcc lets them share their stack even under -G.
    u64 frame[wire::frame::kPayload + wire::call::kFixedWords];
    for (u32 n = 0; n != kWords; ++n) frame[wire::frame::kPayload + n] = words[n];
    return ask(asked, reinterpret_cast<u64>(card), stack_address(frame), 0, 0, 0);
  }
}

/// A record of any length, which is sent in fragments of `kRoom` words while it is encoded.
template <u32 kRoom>
class Pieces {
 public:
  /// False if the record is not wanted. It must be ended all the same.
  GPRINT_DETAIL_INLINE bool begin(u32 asked, const void* card) {
    return request(asked | wire::request::kBegin | kRoom << wire::request::kRoomShift,
                   reinterpret_cast<u64>(card)) == wire::answer::kYes;
  }

  /// Appends 1 to 8 bytes. The rest of `bits` is zero.
  GPRINT_DETAIL_INLINE void put(u64 bits, u32 bytes) {
    request(wire::request::kPut | bytes << wire::request::kBytesShift, bits);
  }

  GPRINT_DETAIL_INLINE void copy(const char* bytes, u64 length) {
#ifdef GPRINT_EMULATOR
    // The checker sees only the reads that the program's own code makes.
    for (u64 n = 0; n != length; ++n)
      static_cast<void>(*static_cast<const volatile char*>(bytes + n));
#endif
    frame_[wire::frame::kSource] = reinterpret_cast<u64>(bytes);
    frame_[wire::frame::kLeft] = length;
    do {
      put(0, 0);
    } while (frame_[wire::frame::kLeft] != 0);
  }

  GPRINT_DETAIL_INLINE void end() { request(wire::request::kEnd, 0); }

 private:
  GPRINT_DETAIL_INLINE u32 request(u32 asked, u64 value) {
    return ask(asked, value, stack_address(frame_), 0, 0, 0);
  }

  u64 frame_[wire::frame::kPayload + kRoom + 1];
};

}  // namespace gprint::detail::writer
