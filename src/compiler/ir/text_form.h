// The graph as text, for tests and for debugging:
//
//   %0 = input "x" float32[1,8]
//   %1 = constant float32[1,1] [0.5]
//   %2 = mul(%0, %1) : float32[1,8]
//   %3 = clamp(%2) {max=6.0, min=0.0} : float32[1,8]
//   output "y" %3
//
// A bounded dimension is written `%length<=capacity`. When parsing, values may have any name, result types
// may be left out, and a constant with one element is filled with it.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio {

std::string print_graph(const Graph& graph);
std::string attribute_text(const Attribute& attribute);

/// `ops` are all the ops that the text may name.
Graph parse_graph(std::string_view source, std::span<const Op* const> ops);

}  // namespace intaglio
