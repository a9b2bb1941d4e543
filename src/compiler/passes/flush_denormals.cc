#include <cmath>

#include "compiler/passes/passes.h"

namespace intaglio::passes {

void flush_denormals(Graph& graph) {
  const auto is_denormal = [](float value) { return std::fpclassify(value) == FP_SUBNORMAL; };
  graph.rewrite([&](Node& node) -> Node* {
    if (!node.is_constant() || node.dtype() != DType::f32 ||
        std::ranges::none_of(node.value->values<float>(), is_denormal)) {
      return nullptr;
    }
    Tensor flushed = *node.value;
    std::ranges::replace_if(flushed.values<float>(), is_denormal, 0.0F);
    return graph.add_constant(std::move(flushed));
  });
}

}  // namespace intaglio::passes
