#include "numerics/suppression.h"

#include <algorithm>

namespace intaglio {
namespace {

struct Interval {
  float low;
  float high;
};

Interval side_of(const float* box, int side, bool centered) {
  const float first = box[side];
  const float second = box[side + 2];
  if (centered) return {first - second / 2, first + second / 2};
  return {std::min(first, second), std::max(first, second)};
}

bool overlaps(const Suppression& suppression, const float* a, const float* b) {
  float shared = 1;
  float area_a = 1;
  float area_b = 1;
  for (const int side : {0, 1}) {
    const Interval first = side_of(a, side, suppression.centered);
    const Interval second = side_of(b, side, suppression.centered);
    const float common = std::min(first.high, second.high) - std::max(first.low, second.low);
    if (!(common > 0)) return false;
    shared *= common;
    area_a *= first.high - first.low;
    area_b *= second.high - second.low;
  }
  return shared / (area_a + area_b - shared) > suppression.overlap_limit;
}

}  // namespace

std::span<int64_t> suppress(const Suppression& suppression, const float* boxes, int64_t box_stride,
                            const float* scores, std::span<int64_t> order) {
  size_t candidates = 0;
  for (int64_t box = 0; box < std::ssize(order); ++box) {
    if (scores[box] > suppression.score_limit) order[candidates++] = box;
  }
  std::ranges::sort(order.first(candidates), {}, [&](int64_t box) { return std::pair(-scores[box], box); });

  int64_t kept = 0;
  for (size_t next = 0; next < candidates && kept < suppression.most; ++next) {
    const float* box = boxes + order[next] * box_stride;
    const auto hides = [&](int64_t better) {
      return overlaps(suppression, boxes + better * box_stride, box);
    };
    if (std::ranges::none_of(order.first(kept), hides)) order[kept++] = order[next];
  }
  return order.first(kept);
}

}  // namespace intaglio
