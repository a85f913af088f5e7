// Keeps std::cout's text ahead of the kernels'.
#pragma once

#include <iostream>

#include "hooks.h"

namespace gprint::detail {

/// libgprint flushes C's stdout before it writes, which covers std::cout unless the program has
/// called sync_with_stdio(false). The stream then has a buffer of its own and no lock, so only a
/// thread that made a logger, or the first that launched or waited, flushes it.
inline void flush_cout() {
  if (gprint_detail_owns_cout() != 0) std::cout.flush();
}

}  // namespace gprint::detail
