// Stands in for CUDA's header of this name.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <class Ty, class Operation>
Ty reduce(const coalesced_group& group, Ty value, Operation operation, GPRINT_DETAIL_CALLER) {
  return group.shfl(inclusive_scan(group, value, operation, at), group.size() - 1, at);
}

/// A tile combines its values in pairs, so that floats round as on a GPU.
template <unsigned kSize, class Parent, class Ty, class Operation>
Ty reduce(const thread_block_tile<kSize, Parent>& tile, Ty value, Operation operation,
          GPRINT_DETAIL_CALLER) {
  for (unsigned bit = kSize / 2; bit > 0; bit /= 2) {
    value = operation(value, tile.shfl_xor(value, bit, at));
  }
  return value;
}

}  // namespace cooperative_groups
