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

/// Whether the first function has one factor for all scores of a query.
bool starts_with_scale(const AttentionPattern& pattern) {
  if (pattern.functions.empty()) return false;
  const auto first = static_cast<Function>(pattern.functions.front());
  return (first == Function::mul || first == Function::div) && pattern.inputs[3]->shape().back() == 1;
}

/// Whether an addend is known to hide no key. Learned biases stay far under this, and masks start at 100.
bool is_bias(const Node* addend) {
  constexpr float kLargestBias = 50;
  return addend->is_constant() && std::ranges::all_of(addend->value->values<float>(), [](float bias) {
           return std::fabs(bias) < kLargestBias;
         });
}

/// The inputs of a node through which scores may come.
std::span<Node* const> inputs_for_scores(const Node& node) {
  const std::span inputs(node.inputs);
  if (node.is(Function::select)) return inputs.subspan(1);
  if (node.is(Function::mul) || node.is(Function::add)) return inputs;
  return inputs.first(node.is(Function::div) || node.is(Function::sub) || node.is(kReshape) ? 1 : 0);
}

std::vector<const Node*> path_within(const Node& scores, int most_nodes) {
  if (scores.readers != 1 || most_nodes == 0) return {};
  if (scores.is(kMatMul)) return {&scores};
  for (const Node* input : inputs_for_scores(scores)) {
    if (!scores.is(kReshape) && input->type != scores.type) continue;
    if (std::vector path = path_within(*input, most_nodes - 1); !path.empty()) {
      path.push_back(&scores);
      return path;
    }
  }
  return {};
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

std::string_view AttentionPattern::obstacle_to_quantizing() const {
  // The keys lose their mean, which moves all scores of a query alike. Only an addition keeps that harmless.
  // A key that a mask hides may hold anything, and would spoil the means and scales of the others.
  const auto adds = [](int64_t function) {
    return static_cast<Function>(function) == Function::add ||
           static_cast<Function>(function) == Function::sub;
  };
  const int64_t first = starts_with_scale(*this) ? 1 : 0;
  if (!std::all_of(functions.begin() + first, functions.end(), adds) ||
      !std::all_of(inputs.begin() + 3 + first, inputs.end(), is_bias))
    return "attention with a mask is float";
  if (std::max(inputs[0]->shape().back(), inputs[1]->shape().back()) > arithmetic::kLongestCodedRow)
    return "its sums are too long for int8";
  return "";
}

Node* AttentionPattern::add_fused() const { return add_attention(kAttention, *this, inputs, functions); }

Node* AttentionPattern::add_quantized(std::vector<Node*> operands) const {
  if (!starts_with_scale(*this)) return add_attention(kQuantizedAttention, *this, operands, functions);
  // There are fewer queries to scale than scores.
  operands[0] = apply(static_cast<Function>(functions.front()), {operands[0], operands[3]});
  operands.erase(operands.begin() + 3);
  return add_attention(kQuantizedAttention, *this, operands, {functions.begin() + 1, functions.end()});
}

std::vector<const Node*> path_of_scores(const Node& scores) {
  // Up to six adjustments and reshapes, so that the step has room for their operands.
  return path_within(scores, 7);
}

std::optional<AttentionPattern> match_attention(const Node& product) {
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

  const std::vector<const Node*> path = path_of_scores(*softmax->input(0));
  if (path.empty()) return {};
  inputs = {path[0]->input(0), path[0]->input(1), product.input(1)};
  for (size_t place = 1; place < path.size(); ++place) {
    const Node& node = *path[place];
    if (node.is(kReshape) || (node.is(Function::select) && node.input(2) != path[place - 1])) return {};
    // PyTorch adds a mask of zeros where the model gives none.
    const auto is_zero = [](const Node* input) { return input->uniform_value() == 0; };
    if (node.is(Function::add) && std::ranges::any_of(node.inputs, is_zero)) continue;
    functions.push_back(static_cast<int64_t>(*node.op->function));
    std::ranges::remove_copy(node.inputs, std::back_inserter(inputs), path[place - 1]);
  }
  nodes.insert(nodes.begin(), path.begin(), path.end());
  return pattern;
}

}  // namespace intaglio::ops
