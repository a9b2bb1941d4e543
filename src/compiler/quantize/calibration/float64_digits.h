#pragma once

#include "compiler/evaluate/sample_pass.h"
#include "compiler/ir/graph.h"

namespace intaglio {

/// Throws unless the samples show that the outputs do not depend on digits of the float64 inputs that float32
/// lacks. `node` names where such digits may cancel, and `samples` may be null.
void check_float64_digits(const Graph& graph, const SampleSet* samples, const std::string& node, int threads);

}  // namespace intaglio
