// What a quantized model is judged by.
#pragma once

#include <set>

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// A float value that should stay close to the float model's.
struct JudgedValue {
  size_t id;
  /// The output that it is. It is absent for a value that a selection goes by.
  std::optional<std::string> output;
  /// The outputs of integers that it decides by a selection.
  std::vector<std::string> decided_outputs;
};

/// After a TopK, two rows that swap places would look like a large error, and an index has no error in dB at
/// all. So the quantized model is given the float model's selections, and the values that they were made by
/// are judged in their place. Class ids that only leave the model are not forced, so that they can be
/// compared.
struct Criteria {
  std::vector<JudgedValue> values;
  /// The ids of the indices and masks that are taken from the float model.
  std::vector<size_t> selections;
};

Criteria find_criteria(const Graph& graph);

/// The ids of the values at which a walk back from `start` ends, if it goes on to `next(node)` from each
/// node. `passed` gets the others.
std::set<size_t> walk_back(const Node& start, std::vector<Node*> (*next)(const Node&),
                           std::set<size_t>& passed);

}  // namespace intaglio::quantize
