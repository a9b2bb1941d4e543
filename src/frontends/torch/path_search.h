#pragma once

#include "compiler/quantize/calibration/samples.h"
#include "compiler/quantize/plan.h"
#include "frontends/torch/readings.h"

namespace intaglio::training {

/// What the planner chose for a scale.
struct SearchedScale {
  Precision precision;
  quantize::Range range;
};

struct Searched {
  /// By the layout's scale numbers. A scale that the planner left in float has no entry.
  std::map<int, SearchedScale> scales;
  /// By the id of a kernel, the codes of its weights, if error compensation chose them.
  std::map<size_t, std::shared_ptr<const Tensor>> weights;
};

/// Runs the compiler's planner on the layout's graph, within what training can follow: weights are int8,
/// biases stay, no channel is equalized, and nothing more goes to float.
Searched search_path(Request request, const ImportedModel& model, const Layout& layout,
                     const Samples& samples, std::vector<std::string>& notes);

}  // namespace intaglio::training
