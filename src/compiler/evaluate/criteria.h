// What a quantized model is judged by.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A float value that should stay close to the float model's.
struct JudgedValue {
  size_t id;
  /// The name of the output, or nothing for an inner value that a selection is based on.
  std::optional<std::string> output;
  /// The integer outputs that this value decides through a selection.
  std::vector<std::string> decided_outputs;
  /// Whether it holds only results of a sigmoid that a TopK or NMS ranks.
  bool holds_confidences = false;
};

/// After a TopK, two rows that swap places would look like a large error, and an index has no SQNR at all. So
/// the quantized model is given the float model's selections, and the values that those are based on are
/// judged instead. Class ids that only leave the model are not forced, so that they can be compared.
struct Criteria {
  std::vector<JudgedValue> values;
  /// The ids of the indices, masks and truncated coordinates that are taken from the float model.
  std::vector<size_t> selections;
};

Criteria find_criteria(const Graph& graph);

}  // namespace intaglio::quantize
