#include "lower/arena.h"

#include <algorithm>

#include "base/aligned_buffer.h"
#include "base/shape.h"

namespace intaglio::lower {

/// The largest first, each in the lowest gap that fits.
ArenaPlan plan_arena(std::span<const Lifetime> lifetimes) {
  Shape by_size = iota(std::ssize(lifetimes));
  std::ranges::stable_sort(by_size, std::greater(), [&](int64_t index) { return lifetimes[index].bytes; });

  ArenaPlan plan{.offsets = Shape(lifetimes.size())};
  Shape by_offset;
  for (const int64_t index : by_size) {
    const Lifetime& wanted = lifetimes[index];
    int64_t offset = 0;
    for (const int64_t placed : by_offset) {
      if (lifetimes[placed].last < wanted.first || wanted.last < lifetimes[placed].first) continue;
      if (offset + wanted.bytes <= plan.offsets[placed]) break;
      offset = std::max(offset, round_up(plan.offsets[placed] + lifetimes[placed].bytes, kAlignment));
    }
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + wanted.bytes);
    by_offset.insert(
        std::ranges::upper_bound(by_offset, offset, {}, [&](int64_t placed) { return plan.offsets[placed]; }),
        index);
  }
  return plan;
}

}  // namespace intaglio::lower
