// Inputs that decide shapes, such as the ratio of a Resize, and so must have one value.
#pragma once

#include "frontends/onnx/import.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"

namespace intaglio {

/// The values that the options give.
TensorMap given_values(const CompileOptions& options, std::span<const TensorSpec> inputs);

/// Fixes each input that a failed import needed at compile time, if all samples agree on it. Tells whether it
/// fixed any.
bool fix_agreed_inputs(onnx::SourceModel& model, std::span<const TensorSpec> inputs,
                       const onnx::ModelFacts& facts, const SampleSource* samples,
                       std::vector<std::string>& notes);

}  // namespace intaglio
