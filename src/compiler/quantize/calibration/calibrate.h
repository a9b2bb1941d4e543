// Runs the float graph on our own runtime, and observes it.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"
#include "compiler/quantize/plan.h"

namespace intaglio {

/// Gathers the statistics of each value that could be rounded, whatever the options are.
quantize::Statistics calibrate(const Graph& graph, const SamplePass& pass);

/// Calibrates on the split's calibration samples and their copies in other light.
quantize::Statistics calibrate(const Graph& graph, const SampleSplit& split);

/// Adds notes on layers that calibration never reached, and on values that were not finite.
void note_gaps(const Graph& graph, const quantize::Statistics& statistics, std::vector<std::string>& notes);

/// Gathers im2col patches of each kernel's input, in one pass over a bounded number of samples.
quantize::Patches observe_patches(const Graph& graph, const quantize::Structure& structure,
                                  const SampleSplit& samples);

}  // namespace intaglio
