#include "compiler/lower/arena.h"

#include <algorithm>
#include <bit>
#include <map>

#include "support/aligned_buffer.h"
#include "support/shape.h"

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

/// The buffers placed so far. Those of similar duration share a bucket, sorted by first use, so that a search
/// for overlaps visits few buffers that it does not return.
class Placed {
 public:
  struct Range {
    int64_t begin;
    int64_t end;
  };

  void add(const Lifetime& lifetime, int64_t offset) {
    const auto longest = std::bit_ceil(static_cast<uint64_t>(lifetime.last - lifetime.first + 1));
    by_duration_[static_cast<int64_t>(longest)].insert(
        {lifetime.first, {{offset, offset + lifetime.bytes}, lifetime.last}});
  }

  /// The ranges that are live at any time in `lifetime`, from the lowest address up.
  std::vector<Range> in_use_during(const Lifetime& lifetime) const {
    std::vector<Range> ranges;
    for (const auto& [longest, by_first] : by_duration_) {
      const auto end = by_first.upper_bound(lifetime.last);
      for (auto entry = by_first.upper_bound(lifetime.first - longest); entry != end; ++entry) {
        if (entry->second.last >= lifetime.first) ranges.push_back(entry->second.range);
      }
    }
    std::ranges::sort(ranges, {}, &Range::begin);
    return ranges;
  }

 private:
  struct Buffer {
    Range range;
    int64_t last;
  };

  std::map<int64_t, std::multimap<int64_t, Buffer>> by_duration_;
};

}  // namespace

/// Buffers are placed from the largest down, each in the lowest gap that fits.
ArenaPlan plan_arena(std::span<const Lifetime> lifetimes) {
  Shape by_size = iota(std::ssize(lifetimes));
  std::ranges::stable_sort(by_size, std::greater(), [&](int64_t index) { return lifetimes[index].bytes; });

  ArenaPlan plan{.offsets = Shape(lifetimes.size()), .live_bytes = most_live(lifetimes)};
  Placed placed;
  for (const int64_t index : by_size) {
    const Lifetime& wanted = lifetimes[index];
    if (wanted.bytes == 0) break;
    int64_t offset = 0;
    for (const auto& [begin, end] : placed.in_use_during(wanted)) {
      if (offset + wanted.bytes <= begin) break;
      offset = std::max(offset, round_up(end, kAlignment));
    }
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + wanted.bytes);
    placed.add(wanted, offset);
  }
  return plan;
}

}  // namespace intaglio::lower
