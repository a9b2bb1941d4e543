// Makes and runs the backward pass of a test's graph.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::autodiff {

/// Seeds each float output with random signs. The new graph has the outputs "y" and "seed y" for each of
/// those, and "gradient x" for each input that has a gradient.
Graph with_backward_pass(const Graph& forward);

/// The floats of each input are evenly spread from -1 to 1, so that a small step meets no tie or kink.
/// Bounded axes are `shortfall` entries below their capacity.
TensorMap spread_inputs(const Graph& graph, int64_t shortfall = 1);

/// Runs the graph on the runtime, and expects the bytes that the reference gives.
TensorMap run_checked(const Graph& graph, const TensorMap& inputs);

/// Expects the gradient of each float input to match finite differences. `source` is for `graph_of`, with
/// semicolons for line ends. Its output is %y.
void expect_exact(const std::string& source);

Graph forward_graph(std::string source);

}  // namespace intaglio::autodiff
