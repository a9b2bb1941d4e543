#include "compiler/import/input_uses.h"

#include "compiler/ops/ops.h"

namespace intaglio {
namespace {

bool only_moves(const Node& node) { return node.is(ops::kCast) || !node.moved_inputs().empty(); }

bool is_affine(const Node& node) {
  return (node.is(Function::add) || node.is(Function::sub) || node.is(Function::mul) ||
          node.is(Function::div)) &&
         std::ranges::any_of(node.inputs, &Node::is_constant);
}

std::optional<float> pixel_divisor(const Node& node) {
  double divisor = 0;
  if (node.is(Function::div)) divisor = node.input(1)->uniform_value().value_or(0);
  if (node.is(Function::mul))
    divisor = 1 / node.input(0)->uniform_value().value_or(node.input(1)->uniform_value().value_or(1));
  if (divisor > 126 && divisor < 257) return static_cast<float>(divisor);
  return std::nullopt;
}

InputUse find_use(const Graph& graph, const Node& input) {
  enum class Reach : uint8_t { none, unscaled, scaled };
  std::vector<Reach> reach(graph.nodes().size());
  reach[input.id] = Reach::unscaled;
  InputUse use;
  for (const Node* node : graph.nodes()) {
    Reach arriving = Reach::none;
    for (const Node* operand : node->inputs) {
      // A gather's indices do not become its values.
      if (!node->is(ops::kGather) || operand == node->inputs[0])
        arriving = std::max(arriving, reach[operand->id]);
    }
    if (arriving == Reach::none) continue;
    use.enters_a_layer |= node->is(ops::kConv) || node->is(ops::kMatMul);
    if (!only_moves(*node) && !is_affine(*node)) continue;
    const bool scales = node->is(Function::mul) || node->is(Function::div);
    if (scales && arriving == Reach::unscaled && !use.divisor) use.divisor = pixel_divisor(*node);
    reach[node->id] = scales ? Reach::scaled : arriving;
  }
  return use;
}

}  // namespace

std::map<std::string, InputUse> find_input_uses(const Graph& graph) {
  std::map<std::string, InputUse> uses;
  for (const Node* input : graph.inputs()) uses[input->name] = find_use(graph, *input);
  return uses;
}

}  // namespace intaglio
