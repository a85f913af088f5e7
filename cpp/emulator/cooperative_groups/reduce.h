// Stands in for CUDA's header of this name.
#pragma once

#include "scan.h"

namespace cooperative_groups {

template <class T, class Operation>
T reduce(const coalesced_group& group, T value, Operation operation, GPRINT_DETAIL_CALLER) {
  return group.shfl(inclusive_scan(group, value, operation, at), group.size() - 1, at);
}

/// A tile combines its values in pairs, so that floats round as on a GPU.
template <unsigned SIZE, class Parent, class T, class Operation>
T reduce(const thread_block_tile<SIZE, Parent>& tile, T value, Operation operation,
         GPRINT_DETAIL_CALLER) {
  for (unsigned bit = SIZE / 2; bit > 0; bit /= 2) {
    value = operation(value, tile.shfl_xor(value, bit, at));
  }
  return value;
}

}  // namespace cooperative_groups
