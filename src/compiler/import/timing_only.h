// Building a model with no real samples, to see how fast it is.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"

namespace intaglio {

/// Gives a batch of 1 to each input that has no given shape and whose only dynamic dimension is the first.
void assume_batch_of_one(const onnx::SourceModel& model, CompileOptions& options);

/// Assumes a batch of 1, and turns off the range and rounding methods that would learn nothing from noise.
void adopt_timing_only(const onnx::SourceModel& model, CompileOptions& options);

/// Makes one sample, with noise for floats and bytes, and zeros, which are valid indices, for other types.
std::unique_ptr<SampleSource> generate_samples(std::span<const TensorSpec> inputs);

}  // namespace intaglio
