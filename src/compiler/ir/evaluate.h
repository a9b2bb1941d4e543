#pragma once

#include "compiler/ir/graph.h"

namespace intaglio {

/// The reference evaluator: one op at a time, with no fusion, views or tuned kernels. It defines the bytes
/// that the runtime must give.
TensorMap evaluate(const Graph& graph, const TensorMap& inputs);

}  // namespace intaglio
