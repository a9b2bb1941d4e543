// The test of a detection filter: whether the best score at a position reaches a constant.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (codes, int32 thresholds): for each row of the last axis, whether any code is at least its column's
/// threshold. That axis stays, with size 1.
extern const Op kAnyAtLeast;

struct ThresholdTest {
  /// The `kReduce` that takes the maximum of the scores.
  const Node* maximum;
  float threshold;
  bool is_strict;

  [[nodiscard]] bool passes(float score) const { return is_strict ? score > threshold : score >= threshold; }
};

/// Matches the booleans of `threshold < maximum` or `threshold <= maximum` on floats.
std::optional<ThresholdTest> threshold_test(const Node& node);

}  // namespace intaglio::ops
