#pragma once

#include "exports/onnx/pad_lengths.h"
#include "exports/onnx/writer.h"

namespace intaglio::exports {

struct OnnxStyle {
  /// The export uses a newer opset if an operator needs one, unless `keeps_opset` is set.
  int64_t opset = 17;
  /// Whether marks become QuantizeLinear and DequantizeLinear. Otherwise they are only listed.
  bool writes_marks = false;
  /// Whether bounded inputs and outputs have dynamic axes. Otherwise they are padded, and come with counts.
  bool keeps_lengths = true;
  /// Whether averages become means and convolutions, for a compiler that gives a pool its input's scale.
  bool avoids_average_pools = false;
  bool keeps_opset = false;
  /// Whether samplers get align_corners and a grid to match, for a compiler that ignores that attribute.
  bool aligns_corners = false;
};

struct Written {
  onnx::SourceModel model;
  std::vector<MarkedInput> marked_inputs;
  std::set<std::string> filters;
  std::vector<Count> input_counts;
  std::vector<Count> output_counts;
  /// With `keeps_opset`: the nodes that are written as a newer opset has them.
  std::set<std::string> newer_nodes;
};

/// The graph is in float, and may have marks.
Written to_onnx(const Graph& graph, const OnnxStyle& style);

}  // namespace intaglio::exports
