// The numeric stage of the planner: a step and a zero point for each scale of the structure.
#pragma once

#include "quantize/statistics.h"

namespace intaglio::quantize {

/// value = (code - zero_point) * step.
struct Scale {
  float step;
  int32_t zero_point;
};

struct Plan {
  Structure structure;
  /// uint8 or int16.
  DType codes;
  /// By the numbers in the structure's layouts.
  std::vector<Scale> scales;
};

Plan plan_scales(const Graph& graph, Structure structure, const Statistics& statistics, DType codes);

}  // namespace intaglio::quantize
