#pragma once

#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// The node's inputs, and the tensors that its subgraphs read from outer scopes.
std::vector<std::string_view> names_read_by(const SourceNode& node);

/// The nodes that the graph's outputs depend on, in topological order. Exporters leave unused nodes behind,
/// and graph editors leave nodes out of order.
std::vector<const SourceNode*> needed_nodes(const SourceGraph& graph);

}  // namespace intaglio::onnx
