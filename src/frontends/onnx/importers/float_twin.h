#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// The standard float operator that a quantized one or a plugin stands for, with the attributes that the two
/// share.
struct FloatTwin {
  FloatTwin(const Call& call, std::string op_type);

  /// Imports the float operator. `inputs` has null for each absent input.
  Node* operator()(const std::vector<Node*>& inputs) const;

  Graph& graph;
  SourceNode node;
  /// The call's own opset will not do, since it may be that of another domain.
  int64_t opset = 13;
};

}  // namespace intaglio::onnx
