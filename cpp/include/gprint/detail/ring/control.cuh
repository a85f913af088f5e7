// The control block of the ring that the module is attached to.
#pragma once

#include "arch.cuh"

namespace gprint::detail::ring {

/// The address of the word `index` words past `base`.
GPRINT_DETAIL_INLINE u64 word_at(u64 base, u32 index) { return base + u64{index} * 8; }

/// The ring's length and how it is written: the word `control::kShape`.
struct Shape {
  u64 bits;

  /// The ring's length in words, less one.
  GPRINT_DETAIL_INLINE u32 mask() const { return static_cast<u32>(bits); }
  GPRINT_DETAIL_INLINE bool is_mapped() const { return (bits & wire::control::kMapped) != 0; }
  GPRINT_DETAIL_INLINE bool keeps_last() const { return (bits & wire::control::kKeepLast) != 0; }
};

/// The address of a control block, through which a call finds everything else.
///
/// The host may point the module at another block while kernels run. It frees the old one only
/// after a later wait for the whole context, so an address stays good until its launch ends.
struct Control {
  u64 address;

  GPRINT_DETAIL_INLINE static Control of_module() { return {arch::control_address()}; }

  /// If no logger is attached, nothing else here may be called.
  GPRINT_DETAIL_INLINE bool is_attached() const { return address != 0; }

  /// The address of one of the block's words.
  GPRINT_DETAIL_INLINE u64 word(u32 index) const {
    // Otherwise the compiler works out each address once, and holds it in two registers.
    return word_at(arch::opaque_word(address), index);
  }

  /// A word of the block, from the multiprocessor's cache. If it has changed during this launch,
  /// this may still give the old value.
  GPRINT_DETAIL_INLINE u64 setting(u32 index) const { return arch::load_cached(word(index)); }

  /// The address of one of the mailbox's words.
  GPRINT_DETAIL_INLINE u64 mailbox_word(u32 index) const {
    return word_at(setting(wire::control::kMailbox), index);
  }

  GPRINT_DETAIL_INLINE Shape shape() const { return {setting(wire::control::kShape)}; }
};

}  // namespace gprint::detail::ring
