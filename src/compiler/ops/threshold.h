// The test of a detection filter: whether the best score at a position reaches a constant.
#pragma once

#include <optional>

#include "compiler/ir/graph.h"

namespace intaglio::ops {

/// (codes, int32 thresholds): for each row of the last axis, whether any code is at least its column's
/// threshold. That axis stays, with size 1.
extern const Op kAnyAtLeast;

struct ThresholdTest {
  /// The reduction of the scores.
  const Node* maximum;
  float threshold;
  bool is_strict;

  [[nodiscard]] bool passes(float score) const { return is_strict ? score > threshold : score >= threshold; }
};

/// What the node tests, if it is the booleans of such a test on floats.
std::optional<ThresholdTest> threshold_test(const Node& node);

}  // namespace intaglio::ops
