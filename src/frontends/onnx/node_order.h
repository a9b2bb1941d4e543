#pragma once

#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

/// Its inputs, and what its subgraphs take from around them.
std::vector<std::string_view> names_read_by(const SourceNode& node);

/// The nodes that the outputs need, each after those that it reads. Exporters leave unused nodes behind, and
/// graph editors leave them out of order.
std::vector<const SourceNode*> needed_nodes(const SourceGraph& graph);

}  // namespace intaglio::onnx
