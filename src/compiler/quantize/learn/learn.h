// The planner's stage between the first coding and the search for precisions.
#pragma once

#include "compiler/evaluate/judge.h"
#include "compiler/quantize/calibration/sample_split.h"

namespace intaglio::quantize {

struct LearningTask {
  const Graph& graph;
  const CompileOptions& options;
  const SampleSplit& samples;
  /// Measures on the held-out scenes.
  const Judge& judge;
  /// The precision whose ranges are learned.
  Precision precision;
  /// Makes that precision's coding from other ranges, by the number of the scale.
  std::function<Coding(std::vector<Range>)> recode;
  /// The SQNR that the model must reach, and that plus the margin for few scenes.
  double target;
  double aim;
  /// Whether wider precisions can make up for what learning leaves.
  bool may_promote;
};

/// Corrects biases, chooses ranges by the outputs' error, and keeps what the judge confirms. Returns whether
/// it kept any ranges. `verdict` is the judge's on the plan, before and after.
bool learn(const LearningTask& task, Plan& plan, Verdict& verdict);

/// The bias shifts that a plan stores fit only the model as it was saved. Replaces them with measured ones if
/// those are clearly better, and returns whether it did.
bool replace_stale_shifts(const LearningTask& task, Plan& plan, Verdict& verdict);

}  // namespace intaglio::quantize
