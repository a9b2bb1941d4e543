#pragma once

#include "compiler/sample_pass.h"
#include "quantize/statistics.h"

namespace intaglio {

struct Calibrated {
  quantize::Structure structure;
  quantize::Statistics statistics;
};

/// Plans the structure, runs the float graph on our own runtime, and observes each value that is rounded.
/// Layers whose inputs were empty in every sample stay in float. `notes` gets what the user should know.
Calibrated calibrate(const Graph& graph, const SamplePass& pass, std::vector<std::string>& notes);

}  // namespace intaglio
