// Converts an ONNX model to a graph of primitives. No later stage knows about opsets.
#pragma once

#include "compiler/ir/graph.h"
#include "frontends/onnx/source_model.h"

namespace intaglio::onnx {

inline constexpr int64_t kOldestOpset = 7;
inline constexpr int64_t kNewestOpset = 29;

/// Throws one error that lists every operator that has no importer. It needs no shapes.
void check_operators(const SourceModel& model);

/// What import has found out about one tensor of the source model.
struct TensorFacts {
  /// Every float type is reported as float32.
  DType dtype;
  /// With the capacity of each bounded axis.
  Shape shape;
  bool is_bounded = false;
  /// Null unless the value is known at compile time.
  std::shared_ptr<const Tensor> value;
  /// Whether it is a small input, and a node failed because it needs that input's value at compile time.
  bool decides_shapes = false;
};
using ModelFacts = std::map<std::string, TensorFacts, std::less<>>;

/// `inputs` are the model's inputs, in order, with their shapes settled. Throws one error that lists every
/// node that cannot be imported, apart from those downstream of such a node. Even then, `facts` gets every
/// tensor of the main graph that could be imported.
Graph import_model(const SourceModel& model, std::span<const TensorSpec> inputs, ModelFacts* facts = nullptr);

}  // namespace intaglio::onnx
