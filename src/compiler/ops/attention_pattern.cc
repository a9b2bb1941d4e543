#include <cmath>

#include "compiler/ops/ops.h"
#include "numerics/row_codes.h"

namespace intaglio::ops {
namespace {

/// The nodes that invert a flag, from that flag on, as import writes them or as `invert_in_float` does.
std::vector<const Node*> inversion_ending_in(const Node& last) {
  if (last.is(Function::sub) && last.input(0)->uniform_value() == 1) return {last.input(1), &last};
  if (!last.is(kCast)) return {};
  const Node* inverted = last.input(0);
  if (!inverted->is(Function::bit_xor) || inverted->dtype() != DType::boolean ||
      inverted->input(1)->uniform_value() != 1 || !inverted->input(0)->is(kCast))
    return {};
  return {inverted->input(0)->input(0), inverted->input(0), inverted, &last};
}

/// The nodes of `where(isnan(x), 0, x)`, from x on, if `result` is that and nothing else reads the others.
/// PyTorch writes it after a softmax, for the queries whose mask hides every key.
std::vector<const Node*> guard_against_nan(const Node& result) {
  if (!result.is(Function::select) || result.input(1)->uniform_value() != 0) return {};
  const Node* x = result.input(2);
  std::vector<const Node*> nodes = inversion_ending_in(*result.input(0));
  if (nodes.empty() || !nodes[0]->is(Function::equal) || nodes[0]->input(0) != x || nodes[0]->input(1) != x)
    return {};
  if (x->readers != 3 || result.type != x->type ||
      std::ranges::any_of(nodes, [](const Node* node) { return node->readers != 1; }))
    return {};
  nodes.insert(nodes.begin(), x);
  nodes.push_back(&result);
  return nodes;
}

bool starts_with_scale(const AttentionPattern& pattern) {
  if (pattern.functions.empty()) return false;
  const auto first = static_cast<Function>(pattern.functions.front());
  return (first == Function::mul || first == Function::div) &&
         std::isnormal(pattern.inputs[3]->uniform_value().value_or(0));
}

Node* add_attention(const Op& op, const AttentionPattern& pattern, const std::vector<Node*>& inputs,
                    const Shape& functions) {
  Node* attention =
      inputs[0]->graph->add(op, inputs, {{"functions", functions}, {"guarded", int64_t{pattern.is_guarded}}});
  attention->sources = pattern.nodes.front()->sources;
  for (const Node* node : pattern.nodes) attention->add_sources(*node);
  return attention;
}

}  // namespace

bool AttentionPattern::can_be_quantized() const {
  // The keys lose their mean, which moves all scores of a query alike. A softmax ignores that, unless the
  // scores are multiplied by a mask.
  const auto adds = [](int64_t function) {
    return static_cast<Function>(function) == Function::add ||
           static_cast<Function>(function) == Function::sub;
  };
  return std::all_of(functions.begin() + (starts_with_scale(*this) ? 1 : 0), functions.end(), adds) &&
         std::max(inputs[0]->shape().back(), inputs[1]->shape().back()) <= arithmetic::kLongestCodedRow;
}

Node* AttentionPattern::add_fused() const { return add_attention(kAttention, *this, inputs, functions); }

Node* AttentionPattern::add_quantized(std::vector<Node*> operands) const {
  if (!starts_with_scale(*this)) return add_attention(kQuantizedAttention, *this, operands, functions);
  // There are fewer queries to scale than scores.
  operands[0] = apply(static_cast<Function>(functions.front()), {operands[0], *inputs[3]->uniform_value()});
  operands.erase(operands.begin() + 3);
  return add_attention(kQuantizedAttention, *this, operands, {functions.begin() + 1, functions.end()});
}

std::optional<AttentionPattern> match_attention(const Node& product) {
  constexpr size_t kMostAdjustments = 4;
  if (!product.is(kMatMul)) return {};
  AttentionPattern pattern{guard_against_nan(*product.input(0))};
  auto& [nodes, inputs, functions, is_guarded] = pattern;
  is_guarded = !nodes.empty();
  if (!is_guarded) nodes.push_back(product.input(0));
  nodes.push_back(&product);
  const Node* softmax = nodes.front();
  const auto batch = [](const Node& node) { return Shape(node.shape().begin(), node.shape().end() - 2); };
  if (!softmax->is(kSoftmax) || product.input(0)->readers != 1 || softmax->axis() != softmax->rank() - 1 ||
      batch(*softmax) != batch(product))
    return {};

  // The search goes back from the softmax, through scales and masks, to the product of queries and keys.
  const auto is_scores = [&](const Node* node) { return node->readers == 1 && node->type == softmax->type; };
  const Node* scores = softmax->input(0);
  while (is_scores(scores) && !scores->is(kMatMul) && functions.size() < kMostAdjustments) {
    const bool commutes = scores->is(Function::mul) || scores->is(Function::add);
    if (!commutes && !scores->is(Function::div) && !scores->is(Function::sub)) return {};
    const size_t earlier = commutes && !is_scores(scores->input(0)) ? 1 : 0;
    nodes.insert(nodes.begin(), scores);
    inputs.insert(inputs.begin(), scores->input(1 - earlier));
    functions.insert(functions.begin(), static_cast<int64_t>(*scores->op->function));
    scores = scores->input(earlier);
  }
  if (!is_scores(scores) || !scores->is(kMatMul)) return {};
  nodes.insert(nodes.begin(), scores);
  inputs.insert(inputs.begin(), {scores->input(0), scores->input(1), product.input(1)});
  return pattern;
}

}  // namespace intaglio::ops
