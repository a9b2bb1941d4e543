// Where the elements of an output come from. Scores may lie beside boxes in it, from other layers or from
// other channels of one layer.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A value whose elements are moved into the output.
struct Origin {
  size_t id;
  /// Each is a part. Those of all origins are numbered in a row.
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
};

/// Adds the labels to the value's graph. They go through the same moves as the elements.
Parts label_parts(const Node& value);

}  // namespace intaglio::quantize
