// Packs values of one to eight bytes into words.
#pragma once

#include "base.cuh"

namespace gprint::detail::ring {

/// The bytes of a record that don't yet make a whole word.
class Packer {
 public:
  /// Appends 1 to 8 bytes; the rest of `bits` is zero. If that fills a word, it returns true and
  /// leaves the word in `bits`.
  GPRINT_DETAIL_INLINE bool pack(u64& bits, u32 bytes) {
    const u64 word = partial_ | bits << (8 * filled_);
    const u32 filled = filled_ + bytes;
    filled_ = filled % 8;
    if (filled < 8) {
      partial_ = word;
      return false;
    }
    partial_ = filled == 8 ? 0 : bits >> (8 * (bytes + 8 - filled));
    bits = word;
    return true;
  }

  /// How many bytes of zeros end the record on a whole word.
  GPRINT_DETAIL_INLINE u32 padding() const { return (8 - filled_) % 8; }

 private:
  u64 partial_ = 0;
  u32 filled_ = 0;
};

}  // namespace gprint::detail::ring
