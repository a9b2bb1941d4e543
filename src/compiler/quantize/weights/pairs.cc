#include "compiler/quantize/weights/pairs.h"

#include <algorithm>
#include <cmath>

#include "numerics/small_pairs.h"

namespace intaglio::quantize {

double scale_for_small_pairs(std::span<const double> weights, int64_t channels) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, std::fabs(weight));
  for (size_t k = 0; k + 1 < weights.size(); k += pair_spacing(channels))
    largest = std::max(largest, std::fabs(weights[k] + weights[k + 1]));
  // Rounding both may add one to their sum.
  return largest / (kLargestPair - 1);
}

std::vector<int64_t> partners_of(int64_t place, int64_t depth, int64_t channels) {
  std::vector<int64_t> partners;
  if (place > 0 && (place - 1) % pair_spacing(channels) == 0) partners.push_back(place - 1);
  if (place + 1 < depth && place % pair_spacing(channels) == 0) partners.push_back(place + 1);
  return partners;
}

void share_with_partners(std::span<const float> weights, std::span<const float> partners, int64_t row,
                         Bounds& bounds) {
  const auto share = [](double own, double other) {
    return static_cast<float>(std::floor((kLargestPair + (std::max(own, 0.0) - std::max(other, 0.0))) / 2));
  };
  for (int64_t column = 0; column < std::ssize(weights); ++column) {
    float& lowest = bounds.lowest(row, column);
    float& highest = bounds.highest(row, column);
    lowest = std::max(lowest, -share(-weights[column], -partners[column]));
    highest = std::min(highest, share(weights[column], partners[column]));
  }
}

}  // namespace intaglio::quantize
