#pragma once

#include <set>

#include "frontends/onnx/source_model.h"

namespace intaglio::exports {

using OnnxAttributes = decltype(onnx::SourceNode::attributes);

/// Whether this ONNX operator is a convolution or a matrix product.
inline bool is_layer(std::string_view op_type) {
  return op_type == "Conv" || op_type == "Gemm" || op_type == "MatMul";
}

/// An ONNX model as it is being written. Tensors go by their names.
class Draft {
 public:
  /// No other tensor gets one of the `reserved` names.
  Draft(int64_t opset, std::set<std::string> reserved);

  [[nodiscard]] int64_t opset() const { return model_.opsets.at(""); }
  [[nodiscard]] onnx::SourceGraph& graph() { return model_.graph; }

  /// Sets the prefix for the names of the next nodes and tensors.
  void set_stem(std::string_view stem);

  /// Gives the node's last output. A layer is named as the stem, and any other node gets a suffix too.
  std::string add(std::string_view op_type, std::vector<std::string> inputs, OnnxAttributes attributes = {},
                  int outputs = 1);
  std::string constant(Tensor value);
  std::string list(const Shape& values) { return constant(Tensor({std::ssize(values)}, values)); }
  std::string scalar(DType dtype, double value);

  /// A cast or a reshape cancels or merges with one of its kind that comes just before.
  std::string cast(const std::string& tensor, DType from, DType to);
  std::string reshape(const std::string& tensor, const Shape& from, const Shape& to);

  /// The node that computes the tensor. Null for an input or a constant.
  [[nodiscard]] onnx::SourceNode* producer(const std::string& tensor);
  void add_output(const std::string& tensor, onnx::SourceValue output);

  /// The model, without the nodes and constants that no output needs.
  onnx::SourceModel finish() &&;

 private:
  std::string new_tensor(const std::string& stem);

  onnx::SourceModel model_;
  std::string stem_;
  std::set<std::string> node_names_;
  std::set<std::string> tensor_names_;
  std::map<std::string, int> repeats_;
  std::map<std::string, size_t> producers_;
  /// The input of each lossless cast, by the name of its result.
  std::map<std::string, std::pair<std::string, DType>> uncast_;
  std::map<std::string, std::pair<std::string, Shape>> unreshaped_;
  /// The output name that each of these tensors gets in `finish`.
  std::map<std::string, std::string> renamed_;
};

}  // namespace intaglio::exports
