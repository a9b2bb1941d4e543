// A model's inputs: their samples and their shapes.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"

namespace intaglio {

/// Returns null if there are no samples.
std::unique_ptr<SampleSource> open_samples(const Calibration& calibration, const onnx::SourceModel& model,
                                           const CompileOptions& options, std::vector<std::string>& notes);

/// The given shapes, and those of the inputs whose dynamic dimensions all share a symbol with a bounded one.
std::map<std::string, InputShape> given_shapes(const onnx::SourceModel& model, const CompileOptions& options);

/// Where the model leaves an image's height or width open and the arrays differ in it, bounds it by the
/// largest.
void bound_varying_sides(const onnx::SourceModel& model, const SampleSource& samples, CompileOptions& options,
                         std::vector<std::string>& notes);

/// Settles each input's type and shape from the model, the options and the samples, which may be null.
std::vector<TensorSpec> settle_inputs(const onnx::SourceModel& model, const CompileOptions& options,
                                      const SampleSource* samples);

}  // namespace intaglio
