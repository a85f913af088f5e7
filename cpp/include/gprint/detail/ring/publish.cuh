// One batch, written by its lanes together: reserve room, fill it, and fence.
#pragma once

#include "header.cuh"
#include "room.cuh"
#include "tripwire.cuh"

namespace gprint::detail::ring {

/// Stores the payload and the header, in the room reserved at `position`. The stores need no order
/// among them: the host takes nothing until the checksum holds.
template <class Payload>
GPRINT_DETAIL_INLINE void fill(const Batch& batch, Lanes lanes, u64 position,
                               const Payload& payload) {
  const auto address = [&](u32 index) {
    const u32 offset = (static_cast<u32>(position) + index) & batch.control.shape().mask();
    return word_at(batch.control.setting(wire::control::kRing), offset);
  };
  u64 checksum = 0;
  u32 index = wire::batch::kHeaderWords + lanes.rank();
  GPRINT_DETAIL_ROLLED
  for (u32 column = 0; column < batch.words(); ++column) {
    const u64 word = payload(column);
    arch::store(address(index), word ^ wire::batch::mask(position));
    checksum += wire::batch::checksum_term(index, word);
    index += lanes.count();
  }
  // A batch starts on a cache line, so a header never wraps around the ring's end.
  write_header(batch, lanes, position, checksum, [&] { return address(0); });
}

/// Writes the batch, or counts its records as lost and returns false. All of `lanes` call it, with
/// equal batches. `payload(n)` is this lane's word `n`.
template <class Payload>
GPRINT_DETAIL_INLINE bool publish(const Batch& batch, Lanes lanes, const Payload& payload) {
  u64 position = 0;
  if (lanes.is_first()) {
    position = room::reserve(batch.control, wire::batch::batch_words(lanes.count(), batch.words()));
  }
  // This puts the other lanes' stores after the first one's acquire of the bound.
  arch::join(lanes.bits);
  position = arch::broadcast(lanes.bits, position);
  const bool is_written = !room::is_void(position);
  if (is_written) {
    fill(batch, lanes, position, payload);
    // The checksum covers every lane's words, so one lane's record is only safe from a fault
    // once all of them are out. The fence is cumulative over what this orders.
    arch::join(lanes.bits);
    // The last fragment's fence and position stand for the earlier ones'.
    if (!batch.ends_record()) {
      return true;
    }
  }
  const Shape shape = batch.control.shape();
  // The record is with the host before the thread goes on, and perhaps faults. The tripwire needs
  // this fence too.
  if (shape.is_mapped()) {
    arch::fence();
  }
  if (lanes.is_first()) {
    pass_tripwire(batch.control, shape, position);
    if (!is_written || shape.keeps_last()) {
      const u32 counter = is_written ? wire::control::kWritten : wire::control::kDropped;
      room::count(batch.control, batch.place, counter, lanes.count());
    }
  }
  return is_written;
}

}  // namespace gprint::detail::ring
