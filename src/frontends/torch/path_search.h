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

/// Runs the compiler's planner on the layout's graph, within what training can follow: weights are int8 and
/// rounded to nearest, no channel is equalized, and nothing more goes to float.
///
/// The result is indexed by the layout's scale numbers. A scale that the planner left in float has no entry.
std::map<int, SearchedScale> search_scales(Request request, const ImportedModel& model, const Layout& layout,
                                           const Samples& samples, std::vector<std::string>& notes);

}  // namespace intaglio::training
