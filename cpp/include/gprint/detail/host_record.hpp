// A call that the host itself makes, as in a __host__ __device__ function. It needs no logger.
#pragma once

#include <string>

#include "hooks.h"

namespace gprint::detail {

/// The values of such a call, laid out as in the ring.
class HostRecord {
 public:
  /// Appends the low 1 to 8 bytes.
  void put(uint64_t bits, unsigned bytes) {
    for (; bytes != 0; --bytes, bits >>= 8) payload_.push_back(static_cast<char>(bits));
  }

  void copy(const char* bytes, uint64_t length) { payload_.append(bytes, length); }

  void print(const void* descriptor, size_t bytes) {
    payload_.resize((payload_.size() + 7) / 8 * 8);
    gprint_detail_print_host_call(descriptor, bytes, payload_.data(), payload_.size());
  }

 private:
  std::string payload_;
};

}  // namespace gprint::detail
