// Runs the float graph on our own runtime, and observes it.
#pragma once

#include "compiler/sample_split.h"
#include "quantize/plan.h"

namespace intaglio {

/// Of each value that could be rounded, whatever the options are.
quantize::Statistics calibrate(const Graph& graph, const SamplePass& pass);

/// Tells of layers that calibration never reached, and of values that were not finite.
void note_gaps(const Graph& graph, const quantize::Statistics& statistics, std::vector<std::string>& notes);

/// Of each kernel's input, from a fixed number of samples.
quantize::Patches observe_patches(const Graph& graph, const quantize::Structure& structure,
                                  const SampleSplit& samples);

}  // namespace intaglio
