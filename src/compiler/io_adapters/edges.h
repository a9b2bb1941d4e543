// The nodes next to the inputs and outputs that a caller would rather do itself.
#pragma once

#include "compiler/io_adapters/adapter.h"

namespace intaglio::io_adapters {

/// Returns the usual spelling of a node type, or throws if such nodes cannot be removed.
std::string_view checked_removable_type(std::string_view type);

/// Fills in the adapter's removed nodes, and its coded inputs and outputs.
void find_removed_nodes(const Interface& interface, const onnx::SourceGraph& graph,
                        const onnx::ModelFacts& facts, Adapter& adapter, std::vector<std::string>& notes);

/// Recovers the removed node's input from its result. For a Cast or a Softmax at an output, it takes the
/// value from earlier in the graph.
Node* undo(const RemovedNode& removed, Node* result, bool is_at_output);

/// Applies a node that was removed at an input, as the caller would.
Node* redo(const RemovedNode& removed, Node* value);

}  // namespace intaglio::io_adapters
