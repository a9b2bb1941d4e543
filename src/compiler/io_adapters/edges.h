// The nodes next to the inputs and outputs that a caller would rather do itself.
#pragma once

#include "compiler/io_adapters/adapter.h"

namespace intaglio::io_adapters {

/// Throws unless nodes of this type can be removed. Gives its usual spelling.
std::string_view checked_removable_type(std::string_view type);

/// Fills in the adapter's removed nodes, and its coded inputs and outputs.
void find_removed_nodes(const Interface& interface, const onnx::SourceGraph& graph,
                        const onnx::ModelFacts& facts, Adapter& adapter, std::vector<std::string>& notes);

/// From the node's result to what it read. For a Cast or a Softmax at an output, that is found in the graph.
Node* undo(const RemovedNode& removed, Node* result, bool is_at_output);

/// The other way, at an input.
Node* redo(const RemovedNode& removed, Node* value);

}  // namespace intaglio::io_adapters
