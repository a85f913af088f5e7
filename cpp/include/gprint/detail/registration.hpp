// An entry in libgprint's registry, from which a logger learns the program's sites and units.
#pragma once

#include "hooks.h"

namespace gprint::detail {

/// Keeps an entry in the registry for as long as this lives.
class Registration {
 public:
  explicit Registration(uint64_t ticket) noexcept : ticket_(ticket) {}
  /// Registers a site. The descriptor is copied, and may have padding after it.
  Registration(const void* descriptor, size_t bytes) noexcept
      : ticket_(gprint_detail_list_site(descriptor, bytes)) {}
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { gprint_detail_unlist(ticket_); }

 private:
  uint64_t ticket_;
};

}  // namespace gprint::detail
