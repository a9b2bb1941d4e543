// What a model does first with each input, which tells what it expects there.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio {

struct InputUse {
  /// Whether a layer reads the input, after at most moves and arithmetic with constants.
  bool enters_a_layer = false;
  /// What the model first divides the input by, if the number is one that scales pixels, such as 255.
  std::optional<float> divisor;
};

/// By the name of an input. The graph must be as imported, since simplifying folds divisions into weights.
std::map<std::string, InputUse> find_input_uses(const Graph& graph);

}  // namespace intaglio
