#include "compiler/ops/ops.h"
#include "compiler/passes/passes.h"
#include "support/limits.h"

namespace intaglio::passes {
namespace {

/// Matches a layer normalization from its result back to its input, and collects the nodes in between.
class LayerNorm {
 public:
  /// The fused node, or null if `result` is not `(x - mean(x)) / sqrt(variance(x) + epsilon)`.
  Node* fuse(const Node& result) {
    const Node* deviation = divisor_in(result);
    if (deviation == nullptr || !absorb(deviation, Function::sqrt)) return nullptr;
    const Node* shifted = deviation->input(0);
    if (!absorb(shifted, Function::add)) return nullptr;
    const std::optional epsilon = shifted->input(1)->uniform_value();
    const Node* squares = averaged_in(shifted->input(0));
    const Node* centered = result.input(0);
    if (!epsilon || squares == nullptr || !absorb(squares, Function::mul) || squares->input(0) != centered ||
        squares->input(1) != centered || !absorb(centered, Function::sub, 3))
      return nullptr;
    Node* x = centered->input(0);
    if (averaged_in(centered->input(1)) != x || x->type != result.type) return nullptr;

    Node* fused = x->graph->add(ops::kStandardize, {x}, {{"epsilon", static_cast<float>(*epsilon)}});
    fused->sources.clear();
    for (auto node = absorbed_.rbegin(); node != absorbed_.rend(); ++node) fused->add_sources(**node);
    fused->add_sources(result);
    return fused;
  }

 private:
  bool absorb(const Node* node, Function function, int readers = 1) {
    absorbed_.push_back(node);
    return node->is(function) && node->readers == readers;
  }

  /// The d of `a / d` or of `a * (1 / d)`.
  const Node* divisor_in(const Node& quotient) {
    if (quotient.is(Function::div)) return quotient.input(1);
    if (!quotient.is(Function::mul) || !absorb(quotient.input(1), Function::div)) return nullptr;
    const Node& inverse = *quotient.input(1);
    return inverse.input(0)->uniform_value() == 1 ? inverse.input(1) : nullptr;
  }

  /// The value of which `mean` is the mean along the last axis.
  const Node* averaged_in(const Node* mean) {
    if (!absorb(mean, Function::div)) return nullptr;
    const Node* sum = mean->input(0);
    if (!ops::is_reduction(*sum, ops::kReduce, Reduction::sum) || sum->readers != 1 ||
        sum->axis() != sum->rank() - 1)
      return nullptr;
    absorbed_.push_back(sum);
    const Dim columns = sum->input(0)->type.dim(sum->axis());
    const bool is_mean = columns.length == nullptr && mean->input(1)->uniform_value() == columns.size;
    return is_mean && columns.size <= kLongestStandardizedRow ? sum->input(0) : nullptr;
  }

  std::vector<const Node*> absorbed_;
};

}  // namespace

void fuse_layer_norm(Graph& graph) {
  graph.rewrite([](Node& node) { return node.dtype() == DType::f32 ? LayerNorm().fuse(node) : nullptr; });
}

}  // namespace intaglio::passes
