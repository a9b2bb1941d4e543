#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"

namespace intaglio::passes {

void fuse_attention(Graph& graph) {
  graph.rewrite([](Node& product) {
    const std::optional pattern = ops::match_attention(product);
    return pattern ? pattern->add_fused() : nullptr;
  });
}

}  // namespace intaglio::passes
