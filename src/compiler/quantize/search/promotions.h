// The order in which groups get more precision.
#pragma once

#include <span>
#include <vector>

#include "intaglio/quantization.hpp"

namespace intaglio::quantize {

/// What one group would add to the outputs' error and to the time, at one precision.
struct Tradeoff {
  Precision precision;
  double error;
  double cost;
};

struct Promotion {
  int group;
  Tradeoff from;
  Tradeoff to;
};

/// Each group lists the precisions that it may have, from its current one upwards. The promotions lead every
/// group to its last, sorted by the error removed for each unit of static cost. A group skips a precision
/// that removes less for its cost than the next one.
std::vector<Promotion> rank_promotions(std::span<const std::vector<Tradeoff>> groups);

}  // namespace intaglio::quantize
