#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace intaglio::lower {

/// Memory that is in use from time `first` to time `last`, both included.
struct Lifetime {
  int64_t bytes;
  int64_t first;
  int64_t last;
};

struct ArenaPlan {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most that is in use at once, and so the least that any plan needs.
  int64_t live_bytes = 0;
};

/// Gives each buffer an offset on a cache line, so that no two that are live at once overlap.
ArenaPlan plan_arena(std::span<const Lifetime> lifetimes);

}  // namespace intaglio::lower
