// Stands in for CUDA's header of this name.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define GPRINT_DETAIL_OPERATION(name, result)          \
  template <class Ty>                                  \
  struct name {                                        \
    Ty operator()(Ty a, Ty b) const { return result; } \
  };
GPRINT_DETAIL_OPERATION(plus, a + b)
GPRINT_DETAIL_OPERATION(less, b < a ? b : a)
GPRINT_DETAIL_OPERATION(greater, a < b ? b : a)
GPRINT_DETAIL_OPERATION(bit_and, (a & b))
GPRINT_DETAIL_OPERATION(bit_or, a | b)
GPRINT_DETAIL_OPERATION(bit_xor, a ^ b)
#undef GPRINT_DETAIL_OPERATION

template <class Ty, class Operation = plus<Ty>>
Ty inclusive_scan(const coalesced_group& group, Ty value, Operation operation = {},
                  GPRINT_DETAIL_CALLER) {
  for (unsigned by = 1; by < group.size(); by *= 2) {
    const Ty earlier = group.shfl_up(value, by, at);
    if (group.thread_rank() >= by) value = operation(value, earlier);
  }
  return value;
}

template <class Ty, class Operation = plus<Ty>>
Ty exclusive_scan(const coalesced_group& group, Ty value, Operation operation = {},
                  GPRINT_DETAIL_CALLER) {
  const Ty before = group.shfl_up(inclusive_scan(group, value, operation, at), 1, at);
  return group.thread_rank() == 0 ? Ty() : before;
}

}  // namespace cooperative_groups
