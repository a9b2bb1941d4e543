// From ONNX to primitives. The differences between opsets end here.
#pragma once

#include "ir/graph.h"
#include "onnx/source_model.h"

namespace intaglio::onnx {

inline constexpr int64_t kOldestOpset = 7;
inline constexpr int64_t kNewestOpset = 29;

/// Throws one error that lists every operator that has no importer. It needs no shapes.
void check_operators(const SourceModel& model);

/// `inputs` are the model's, in order, with their shapes settled.
/// Throws one error that lists every node that cannot be taken, apart from those that read such a node.
Graph import_model(const SourceModel& model, std::span<const TensorSpec> inputs);

}  // namespace intaglio::onnx
