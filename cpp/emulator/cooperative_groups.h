// Stands in for CUDA's header of this name: grids, blocks, tiles and coalesced groups.
#pragma once

#include "cuda_runtime.h"

namespace gprint::detail::emulator {

inline unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

/// A barrier for `count` threads, which may be used again and again. The counter starts at zero.
inline void arrive_and_wait(unsigned* counter, unsigned count, SourceLine at) {
  __threadfence(at);
  const unsigned all_there = (atomicAdd(counter, 1, at) / count + 1) * count;
  while (atomicAdd(counter, 0, at) < all_there) {
  }
}

/// The counter of this thread's tile of several warps, which has `size` threads.
GPRINT_DETAIL_UNCHECKED inline unsigned* counter_of_tile(unsigned size, SourceLine at) {
  // Each block finds the same value in all of these bytes.
  constexpr unsigned kIsReady = 0x01020304;
  static __shared__ unsigned counters[32];
  if (counters[0] != kIsReady) {
    gprint_detail_atomic(counters, sizeof counters, kStore, at.file, at.line);
    for (unsigned& counter : counters) counter = 0;
    counters[0] = kIsReady;
  }
  return &counters[1024 / size + rank_in_block() / size];
}

}  // namespace gprint::detail::emulator

namespace cooperative_groups {

/// Any group within a block.
class thread_group {
 public:
  /// A mask of lanes; or with none, this thread's tile of `size` threads, or its whole block.
  thread_group(unsigned mask, unsigned size) : mask_(mask), size_(size) {}

  unsigned size() const { return size_; }
  unsigned num_threads() const { return size_; }

  unsigned thread_rank() const {
    const unsigned rank = gprint::detail::emulator::rank_in_block();
    return mask_ == 0 ? rank % size_ : static_cast<unsigned>(__popc(mask_ & ~(~0U << rank % 32)));
  }

  void sync(GPRINT_DETAIL_CALLER) const {
    namespace emulator = gprint::detail::emulator;
    if (mask_ != 0) return __syncwarp(mask_, at);
    if (size_ == emulator::block_threads()) return __syncthreads(at);
    __syncwarp(~0U, at);
    if (thread_rank() % 32 == 0)
      emulator::arrive_and_wait(emulator::counter_of_tile(size_, at), size_ / 32, at);
    __syncwarp(~0U, at);
  }

  /// The lanes, if the group is within a warp.
  unsigned get_mask() const { return mask_; }

 private:
  unsigned mask_, size_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(0, size()) {}

  static unsigned size() { return gprint::detail::emulator::block_threads(); }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() { return gprint::detail::emulator::rank_in_block(); }
  static void sync(GPRINT_DETAIL_CALLER) { __syncthreads(at); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

template <unsigned kMostThreads = 1024>
struct block_tile_memory {};

inline thread_block this_thread_block() { return {}; }

template <unsigned kMostThreads>
thread_block this_thread_block(block_tile_memory<kMostThreads>& /*scratch*/) {
  return {};
}

class grid_group {
 public:
  static bool is_valid() { return gprint_detail_grid_counter != nullptr; }
  static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long size() { return num_blocks() * thread_block::size(); }
  static unsigned long long num_threads() { return size(); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }

  static unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }

  static unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }

  static void sync(GPRINT_DETAIL_CALLER) {
    namespace emulator = gprint::detail::emulator;
    if (!is_valid()) emulator::fail("a grid's sync needs cudaLaunchCooperativeKernel", at);
    __syncthreads(at);
    if (thread_block::thread_rank() == 0) {
      emulator::arrive_and_wait(gprint_detail_grid_counter, static_cast<unsigned>(num_blocks()),
                                at);
    }
    __syncthreads(at);
  }
};

inline grid_group this_grid() { return {}; }

/// A group whose threads exchange values. A tile is one too.
class coalesced_group : public thread_group {
 public:
  /// It is the `rank`th of `groups` into which its parent was divided.
  coalesced_group(thread_group threads, unsigned rank, unsigned groups)
      : thread_group(threads), rank_(rank), groups_(groups) {}

  unsigned meta_group_rank() const { return rank_; }
  unsigned meta_group_size() const { return groups_; }

  template <class Ty>
  Ty shfl(Ty value, unsigned source, GPRINT_DETAIL_CALLER) const {
    unsigned long long words[(sizeof(Ty) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof(Ty));
    for (unsigned long long& word : words) word = word_of(source % size(), word, at);
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof(Ty));
    return value;
  }

  template <class Ty>
  Ty shfl_up(Ty value, unsigned by, GPRINT_DETAIL_CALLER) const {
    return shfl(value, thread_rank() - (thread_rank() < by ? 0 : by), at);
  }

  template <class Ty>
  Ty shfl_down(Ty value, unsigned by, GPRINT_DETAIL_CALLER) const {
    return shfl(value, thread_rank() + (by < size() - thread_rank() ? by : 0), at);
  }

  unsigned ballot(int predicate, GPRINT_DETAIL_CALLER) const {
    return as_ranks(__ballot_sync(get_mask(), predicate, at));
  }

  int any(int predicate, GPRINT_DETAIL_CALLER) const {
    if (get_mask() != 0) return __any_sync(get_mask(), predicate, at);
    for (unsigned bit = 1; bit < size(); bit *= 2)
      predicate |= shfl(predicate, thread_rank() ^ bit, at);
    return predicate != 0;
  }

  int all(int predicate, GPRINT_DETAIL_CALLER) const { return any(predicate == 0, at) == 0; }

  template <class Ty>
  unsigned match_any(Ty value, GPRINT_DETAIL_CALLER) const {
    return as_ranks(__match_any_sync(get_mask(), value, at));
  }

  template <class Ty>
  unsigned match_all(Ty value, int& predicate, GPRINT_DETAIL_CALLER) const {
    return as_ranks(__match_all_sync(get_mask(), value, &predicate, at));
  }

  unsigned lane_of(unsigned rank) const {
    unsigned rest = get_mask();
    for (; rank > 0; rank--) rest &= rest - 1;
    return static_cast<unsigned>(__builtin_ctz(rest));
  }

 private:
  /// The `word` that the thread with this rank has.
  unsigned long long word_of(unsigned rank, unsigned long long word,
                             gprint::detail::emulator::SourceLine at) const {
    if (get_mask() != 0)
      return __shfl_sync(get_mask(), word, static_cast<int>(lane_of(rank)), 32, at);
    static __shared__ unsigned long long words[1024];
    words[thread_block::thread_rank()] = word;
    sync(at);
    word = words[thread_block::thread_rank() - thread_rank() + rank];
    sync(at);
    return word;
  }

  unsigned as_ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < size(); rank++) ranks |= (lanes >> lane_of(rank) & 1) << rank;
    return ranks;
  }

  unsigned rank_, groups_;
};

namespace details {

inline thread_group lanes(unsigned mask) { return {mask, static_cast<unsigned>(__popc(mask))}; }

}  // namespace details

inline coalesced_group coalesced_threads(GPRINT_DETAIL_CALLER) {
  return {details::lanes(__activemask(at)), 0, 1};
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size,
                                       GPRINT_DETAIL_CALLER) {
  if (__popc(size) != 1) gprint::detail::emulator::fail("a tile's size must be a power of two", at);
  const unsigned tile = parent.thread_rank() / size, tiles = (parent.size() + size - 1) / size;
  if (size > 32 && parent.get_mask() == 0) return {{0, size}, tile, tiles};
  // Of the parent's lanes in this warp, it has the `size` that start at this one.
  unsigned rest = parent.get_mask() != 0 ? parent.get_mask() : ~0U, mask = 0;
  for (unsigned rank = 0, first = tile * size % 32; rank < first + size; rank++, rest &= rest - 1) {
    if (rank >= first) mask |= rest & -rest;
  }
  return {details::lanes(mask), tile, tiles};
}

template <unsigned kSize, class Parent = void>
class thread_block_tile : public coalesced_group {
 public:
  explicit thread_block_tile(const coalesced_group& tile) : coalesced_group(tile) {}
  template <class OtherParent>
  thread_block_tile(const thread_block_tile<kSize, OtherParent>& tile) : coalesced_group(tile) {}

  static constexpr unsigned size() { return kSize; }
  static constexpr unsigned num_threads() { return kSize; }
  static unsigned thread_rank() { return thread_block::thread_rank() % kSize; }

  template <class Ty>
  Ty shfl_xor(Ty value, unsigned bits, GPRINT_DETAIL_CALLER) const {
    return shfl(value, thread_rank() ^ bits, at);
  }
};

template <unsigned kSize>
thread_block_tile<kSize> tiled_partition(const thread_group& parent, GPRINT_DETAIL_CALLER) {
  return thread_block_tile<kSize>(tiled_partition(parent, kSize, at));
}

inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label,
                                  GPRINT_DETAIL_CALLER) {
  const unsigned mask = __match_any_sync(parent.get_mask(), label, at), own = mask & -mask;
  const bool is_first = own == 1U << thread_block::thread_rank() % 32;
  const unsigned firsts = __ballot_sync(parent.get_mask(), is_first, at);
  return {details::lanes(mask), static_cast<unsigned>(__popc(firsts & (own - 1))),
          static_cast<unsigned>(__popc(firsts))};
}

inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate,
                                        GPRINT_DETAIL_CALLER) {
  const unsigned yes = __ballot_sync(parent.get_mask(), predicate, at),
                 no = parent.get_mask() ^ yes;
  const bool is_split = yes != 0 && no != 0;
  return {details::lanes(predicate ? yes : no), is_split && predicate ? 1U : 0U,
          is_split ? 2U : 1U};
}

template <class Group>
void sync(const Group& group, GPRINT_DETAIL_CALLER) {
  group.sync(at);
}

}  // namespace cooperative_groups
