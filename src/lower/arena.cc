#include "lower/arena.h"

#include <algorithm>
#include <map>

#include "base/aligned_buffer.h"
#include "base/shape.h"

namespace intaglio::lower {
namespace {

int64_t most_live(std::span<const Lifetime> lifetimes) {
  std::map<int64_t, int64_t> changes;
  for (const Lifetime& lifetime : lifetimes) {
    changes[lifetime.first] += lifetime.bytes;
    changes[lifetime.last + 1] -= lifetime.bytes;
  }
  int64_t live = 0;
  int64_t most = 0;
  for (const auto& [time, change] : changes) most = std::max(most, live += change);
  return most;
}

}  // namespace

/// The largest first, each in the lowest gap that fits.
ArenaPlan plan_arena(std::span<const Lifetime> lifetimes) {
  Shape by_size = iota(std::ssize(lifetimes));
  std::ranges::stable_sort(by_size, std::greater(), [&](int64_t index) { return lifetimes[index].bytes; });

  ArenaPlan plan{.offsets = Shape(lifetimes.size()), .live_bytes = most_live(lifetimes)};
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
