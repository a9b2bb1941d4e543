#pragma once

#include "compiler/sample_pass.h"

namespace intaglio {

/// The error of each of `candidate`'s outputs. The two models have the same inputs and outputs.
std::vector<OutputError> compare_models(const Model& reference, const Model& candidate,
                                        const SamplePass& pass);

}  // namespace intaglio
