#pragma once

#include "compiler/sample_pass.h"
#include "interface/feed.h"

namespace intaglio {

/// The ONNX model in float, with the inputs and outputs that `model` has, but floats for codes. Throws if
/// `model` was compiled from another.
Model float_twin(const Model& model, const std::filesystem::path& onnx_file);

/// The error of each of `candidate`'s outputs, on the feed's samples. The reference is its float twin.
std::vector<OutputError> compare_models(const Model& reference, const Model& candidate,
                                        const interface::Feed& feed, const SamplePass& pass);

}  // namespace intaglio
