// A call site's entry in libgprint's list, from which a logger learns the program's sites.
#pragma once

#include "hooks.h"

namespace gprint::detail {

/// An entry in the list, for as long as this lives.
class Listed {
 public:
  explicit Listed(uint64_t ticket) noexcept : ticket_(ticket) {}
  Listed(const Listed&) = delete;
  Listed& operator=(const Listed&) = delete;
  ~Listed() { gprint_detail_unlist(ticket_); }

 private:
  uint64_t ticket_;
};

/// Lists a site. The descriptor is copied, and may have padding after it.
struct ListedSite : Listed {
  ListedSite(const void* descriptor, size_t bytes) noexcept
      : Listed(gprint_detail_list_site(descriptor, bytes)) {}
};

}  // namespace gprint::detail
