#pragma once

#include "compiler/quantize/coder.h"

namespace intaglio::quantize {

/// The ways in which one value of the float graph can be read.
struct Forms {
  /// The value as it is computed, before its own rounding.
  Node* exact = nullptr;
  Node* codes = nullptr;
  /// The dequantized codes, or `exact` if the value has none.
  Node* stored = nullptr;
};

/// One form of each of these values of the float graph.
std::vector<Node*> forms_of(std::vector<Node*> values, std::span<const Forms> forms, Node* Forms::* form);

/// A graph that has each value in every form, and no outputs yet. Pruning it drops the forms that none needs.
struct Rebuilt {
  Graph graph;
  /// By node id in the float graph.
  std::vector<Forms> forms;
};

/// Gives the coder of a coded value, or null to leave the value in float.
using CoderChoice = std::function<Coder*(const Node& value)>;

Rebuilt rebuild(const Graph& graph, const Structure& structure, CoderChoice coder_for);

/// Rebuilds the graph with the plan's roundings written out as quantize, dequantize, quantized_conv and
/// quantized_attention nodes.
Rebuilt rebuild(const Graph& graph, const Plan& plan);

/// Rebuilds the graph in float, with an identity as the `stored` form of each value that could be coded.
Rebuilt rebuild_unrounded(const Graph& graph, const Structure& structure);

/// `rebuild`, with the graph's outputs.
Graph apply_plan(const Graph& graph, const Plan& plan);

}  // namespace intaglio::quantize
