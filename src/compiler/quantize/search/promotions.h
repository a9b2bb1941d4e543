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

/// Each group lists the precisions that it may have, from the one it has now upwards. The result leads every
/// group to its last, with the most error removed for each unit of time first. A group skips a precision that
/// is a worse buy than the one after it.
std::vector<Promotion> rank_promotions(std::span<const std::vector<Tradeoff>> groups);

}  // namespace intaglio::quantize
