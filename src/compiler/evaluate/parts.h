// Where the elements of an output come from. Scores may lie beside boxes in it, from other layers or from
// other channels of one layer.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A value whose elements are moved into the output.
struct Origin {
  size_t id;
  /// Each channel is a part. The parts of all origins are numbered consecutively.
  int64_t channels = 1;
  /// Whether each channel has only one element.
  bool is_vector = false;
};

struct Parts {
  std::vector<Origin> origins;
  /// For each element, the number of its part, as a float. Null if there is just one part.
  Node* labels = nullptr;
  /// The axis that a softmax after the model would take, if the value could be logits.
  std::optional<int64_t> class_axis;
  /// Whether the value has a fixed shape, and joins the results of a sigmoid with others.
  bool could_be_detections = false;
};

/// Adds nodes to the value's graph that send the labels through the same moves as the elements.
Parts label_parts(const Node& value);

}  // namespace intaglio::quantize
