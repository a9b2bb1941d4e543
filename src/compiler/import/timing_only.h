// Building a model with no real samples, to see how fast it is.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"

namespace intaglio {

/// For inputs whose only dynamic dimension is the first, and that are given no shape.
void assume_batch_of_one(const onnx::SourceModel& model, CompileOptions& options);

/// That, and it turns off the methods that would learn nothing from noise.
void adopt_timing_only(const onnx::SourceModel& model, CompileOptions& options);

/// Noise for floats and bytes, and zeros, which are valid indices, for the rest.
std::unique_ptr<SampleSource> generate_samples(std::span<const TensorSpec> inputs);

}  // namespace intaglio
