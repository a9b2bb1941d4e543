// What a quantized model is judged by.
#pragma once

#include "ir/graph.h"

namespace intaglio::quantize {

/// A float value that should stay close to the float model's.
struct JudgedValue {
  size_t id;
  /// The outputs that it is, or that it stands in for because they are not floats.
  std::vector<std::string> outputs;
  bool is_output = false;
};

/// After a TopK, two rows that swap places would look like a large error, and an index has no error in dB at
/// all. So the quantized model is given the float model's selections, and the values that they were made by
/// are judged in their place.
struct Criteria {
  std::vector<JudgedValue> values;
  /// The ids of the indices and masks that are taken from the float model.
  std::vector<size_t> selections;
};

Criteria find_criteria(const Graph& graph);

/// Which of the values that were joined into one each element came from.
struct Parts {
  /// The ids of those values.
  std::vector<size_t> origins;
  /// For each element, a place in `origins`, as a float. Null if there is just one part.
  Node* labels = nullptr;
};

/// Adds the labels to the value's graph. They go through the same moves as the elements.
Parts label_parts(const Node& value);

}  // namespace intaglio::quantize
