// An `Interface`, checked against a model. It is applied after planning, so it never changes a scale.
#pragma once

#include <set>

#include "frontends/onnx/import.h"
#include "intaglio/interface.hpp"

namespace intaglio::io_adapters {

inline constexpr int64_t kLargestBatch = 128;

/// A node of the ONNX model that is left out of the file, for the caller to compute.
struct RemovedNode {
  std::string name;
  std::string op_type;
  /// The node's input.
  DType dtype = DType::f32;
  Shape shape;
  /// The node's result.
  DType result_dtype = DType::f32;
  Shape result_shape;
  /// The permutation, if the node is a Transpose.
  Shape order;
};

/// By the name of an input or output, from the outside in.
using RemovedNodes = std::map<std::string, std::vector<RemovedNode>>;

struct Adapter {
  /// The ONNX model's inputs.
  std::vector<TensorSpec> inputs;
  /// By the name of an input. Each camera has its `input` and its `preprocessing` filled in.
  std::map<std::string, Camera> cameras;
  int64_t batch = 1;
  std::set<std::string> separate_inputs;
  std::vector<std::string> output_nodes;
  RemovedNodes removed_at_inputs;
  RemovedNodes removed_at_outputs;
  std::set<std::string> coded_inputs;
  std::set<std::string> coded_outputs;

  /// Whether the compiled model takes other inputs than the ONNX model.
  [[nodiscard]] bool changes_inputs() const;
  [[nodiscard]] bool removes_nodes() const;
  /// The interface that gives this adapter again for the same model, but with floats in place of codes.
  [[nodiscard]] Interface in_float() const;
  [[nodiscard]] std::map<std::string, Preprocessing> preprocessing() const;
};

/// Replaces the model's outputs, before it is imported.
void select_outputs(onnx::SourceModel& model, std::span<const std::string> nodes);

/// `preprocessing` is for the cameras that have none of their own.
Adapter make_adapter(const Interface& interface, const Preprocessing& preprocessing,
                     const onnx::SourceModel& model, const onnx::ModelFacts& facts,
                     std::span<const TensorSpec> inputs, std::vector<std::string>& notes);

/// The name of entry `index` of an input whose batch is separated.
inline std::string entry_name(std::string_view input, int64_t index) { return text(input, '_', index); }

}  // namespace intaglio::io_adapters
