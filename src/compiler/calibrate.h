#pragma once

#include "compiler/sample_pass.h"
#include "quantize/statistics.h"

namespace intaglio {

/// Runs the float graph on our own runtime, and observes each value that the structure rounds.
quantize::Statistics calibrate(const Graph& graph, const quantize::Structure& structure,
                               const SamplePass& pass);

/// Says what the user should know of the statistics.
void note_oddities(const Graph& graph, const quantize::Statistics& statistics,
                   std::vector<std::string>& notes);

}  // namespace intaglio
