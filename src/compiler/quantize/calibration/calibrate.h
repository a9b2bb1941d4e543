// Runs the float graph on our own runtime, and observes it.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"
#include "compiler/quantize/plan.h"

namespace intaglio {

/// Of each value that could be rounded, whatever the options are.
quantize::Statistics calibrate(const Graph& graph, const SamplePass& pass);

/// On the split's calibration samples and their copies in other light.
quantize::Statistics calibrate(const Graph& graph, const SampleSplit& split);

/// Tells of layers that calibration never reached, and of values that were not finite.
void note_gaps(const Graph& graph, const quantize::Statistics& statistics, std::vector<std::string>& notes);

/// Of each kernel's input, from a fixed number of samples.
quantize::Patches observe_patches(const Graph& graph, const quantize::Structure& structure,
                                  const SampleSplit& samples);

}  // namespace intaglio
