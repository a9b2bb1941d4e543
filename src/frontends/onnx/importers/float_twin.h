#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// The standard operator that a quantized one stands for, with the attributes that the two share.
struct FloatTwin {
  FloatTwin(const Call& call, std::string op_type);

  /// Imports it. `inputs` has null for each that is absent.
  Node* operator()(std::vector<Node*> inputs) const;

  Graph& graph;
  SourceNode node;
  /// Not the call's, which may be that of another domain.
  int64_t opset = 13;
};

}  // namespace intaglio::onnx
