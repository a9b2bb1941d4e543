// What a model does first with each input, which tells what it expects there.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio {

struct InputUse {
  /// Whether a convolution or a matrix product reads it, after at most moves and arithmetic with constants.
  bool enters_a_layer = false;
  /// What the model divides it by before that, if the number is one that scales pixels, such as 255.
  std::optional<float> divisor;
};

/// By name. The graph must be as imported, since simplifying folds a division into the weights.
std::map<std::string, InputUse> find_input_uses(const Graph& graph);

}  // namespace intaglio
