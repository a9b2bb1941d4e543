#include "compiler/quantize/search/promotions.h"

#include <algorithm>

namespace intaglio::quantize {
namespace {

double yield(const Tradeoff& from, const Tradeoff& to) {
  return (from.error - to.error) / (to.cost - from.cost);
}

}  // namespace

std::vector<Promotion> rank_promotions(std::span<const std::vector<Tradeoff>> groups) {
  std::vector<Promotion> promotions;
  for (int group = 0; group < std::ssize(groups); ++group) {
    for (auto from = groups[group].begin(); from + 1 < groups[group].end();) {
      const auto to = std::ranges::max_element(from + 1, groups[group].end(), {},
                                               [&](const Tradeoff& next) { return yield(*from, next); });
      promotions.push_back({group, *from, *to});
      from = to;
    }
  }
  std::ranges::stable_sort(promotions, std::greater(),
                           [](const Promotion& promotion) { return yield(promotion.from, promotion.to); });
  return promotions;
}

}  // namespace intaglio::quantize
