// What the user has decided, by overrides or in a plan, in terms of the graph.
#pragma once

#include "intaglio/quantization.hpp"
#include "quantize/statistics.h"

namespace intaglio::quantize {

/// For one coded value, and so for all that share its codes.
struct Pin {
  size_t value;
  std::optional<Precision> precision;
  std::optional<RangeRule> rule;
  /// In place of a rule: one range for all its scales, or one for each entry of its layout.
  std::vector<Range> ranges;
  /// Among pins of one rank in a group, the highest precision counts. Otherwise the highest rank does.
  int rank = 0;
  /// Who asked, as a reason: "set by the plan".
  std::string origin;
};

struct Pins {
  Constraints constraints;
  /// In order of rank. One whose value is not coded has no effect.
  std::vector<Pin> values;
};

}  // namespace intaglio::quantize
