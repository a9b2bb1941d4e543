#include "compiler/quantize/ranges/channel_factors.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/scale_sharing.h"

namespace intaglio::quantize {
namespace {

constexpr int kHeld = 0;

bool can_edit(const Node& constant) {
  return constant.is_constant() && (constant.readers == 1 || constant.uniform_value() == 0);
}

bool is_channel_constant(const Node& operand, const Node& node) {
  return can_edit(operand) && operand.size() == node.shape().back() &&
         operand.shape().back() == operand.size();
}

/// Whether f(a * x) = a * f(x) for a positive a, and the first argument x.
bool commutes(const Node& node) {
  if (node.is(Function::clamp)) {
    const auto is_free = [](float bound) { return bound == 0 || std::isinf(bound); };
    return is_free(node.real("min")) && is_free(node.real("max"));
  }
  using enum Function;
  return std::ranges::count(std::array{identity, negate, abs, leaky_relu, prelu, div}, *node.op->function) >
         0;
}

template <class Factor>
void multiply_elements(Node& constant, Factor factor_at) {
  Tensor edited = *constant.value;
  const std::span values = edited.values<float>();
  for (int64_t i = 0; i < edited.size(); ++i) values[i] = static_cast<float>(values[i] * factor_at(i));
  constant.value = std::make_shared<const Tensor>(std::move(edited));
}

}  // namespace

ChannelFactors::ChannelFactors(Graph& graph, const std::set<size_t>& passed)
    : variables_(graph.nodes().size()) {
  sets_.add(1);
  for (const Node* node : graph.nodes()) {
    if (node->dtype() == DType::f32 && node->rank() > 0 && node->size() > 0 && !node->inputs.empty() &&
        node->type.dim(node->rank() - 1).length == nullptr) {
      variables_[node->id] = passed.contains(node->id) ? variables_of(*node->input(0)) : follow(*node);
    }
    if (!variables_[node->id].empty()) continue;
    for (const Node* input : node->inputs) hold(*input);
  }
  for (const GraphOutput& output : graph.outputs()) hold(*output.value);
}

void ChannelFactors::hold(const Node& value) {
  for (const int variable : variables_[value.id]) sets_.join(variable, kHeld);
}

std::vector<int> ChannelFactors::variables_of(const Node& value) const {
  const std::vector<int>& variables = variables_[value.id];
  return variables.empty() ? std::vector(value.shape().back(), kHeld) : variables;
}

std::optional<int> ChannelFactors::variable_of(const Node& value, int64_t channel) {
  if (variables_[value.id].empty()) return std::nullopt;
  const int variable = sets_.find(variables_[value.id][channel]);
  return variable == sets_.find(kHeld) ? std::nullopt : std::optional(variable);
}

std::vector<int> ChannelFactors::follow(const Node& node) {
  if (node.op->function) return follow_pointwise(node);
  if (!node.is(ops::kConv)) return follow_move(node);
  if (!can_edit(*node.input(1)) || !can_edit(*node.input(2))) return {};
  absorbers_.push_back(&node);
  return sets_.add(node.shape().back());
}

std::vector<int> ChannelFactors::follow_pointwise(const Node& node) {
  const auto fills_channels = [&](const Node* input) { return input->shape().back() == node.shape().back(); };
  const bool is_product = node.is(Function::mul);
  const bool is_sum =
      node.is(Function::add) || node.is(Function::sub) || node.is(Function::min) || node.is(Function::max);
  if (!is_product && !is_sum && !commutes(node)) return {};

  const Node* first = node.inputs.front();
  const Node* second = node.inputs.back();
  if ((is_product || is_sum) && (first->is_constant() || first->size() < second->size()))
    std::swap(first, second);
  if (!fills_channels(first)) return {};
  if ((is_product || is_sum) && is_channel_constant(*second, node)) {
    absorbers_.push_back(&node);
    return is_product ? sets_.add(node.shape().back()) : variables_of(*first);
  }
  if (is_sum) return fills_channels(second) ? join_inputs(node) : std::vector<int>();
  if (node.inputs.size() > 1) hold(*second);
  return variables_of(*first);
}

std::vector<int> ChannelFactors::join_inputs(const Node& node) {
  std::vector<int> joined = variables_of(*node.input(0));
  for (const Node* input : node.inputs) {
    const std::vector<int> variables = variables_of(*input);
    for (size_t channel = 0; channel < joined.size(); ++channel)
      sets_.join(variables[channel], joined[channel]);
  }
  return joined;
}

std::vector<int> ChannelFactors::follow_move(const Node& node) {
  const Node& input = *node.input(0);
  const int64_t last = node.rank() - 1;
  const bool has_axis = node.is(ops::kConcat) || node.is(ops::kSlice) || node.is(ops::kGather) ||
                        node.is(ops::kResample) ||
                        (node.is(ops::kReduce) && ops::reduction_of(node) != Reduction::product);
  if (!has_axis || node.axis() != last) {
    if (node.is(ops::kConcat)) return join_inputs(node);
    const bool keeps_channels = has_axis || node.is(ops::kPool) || node.is(ops::kReshape) ||
                                node.is(ops::kExpand) ||
                                (node.is(ops::kTranspose) && node.integers("order").back() == last);
    return keeps_channels && input.rank() > 0 && input.shape().back() == node.shape().back()
               ? variables_of(input)
               : std::vector<int>();
  }

  if (!node.is(ops::kConcat)) return selected_entries(node, variables_of(input));
  std::vector<int> joined;
  for (const Node* part : node.inputs) std::ranges::copy(variables_of(*part), std::back_inserter(joined));
  return joined;
}

void ChannelFactors::apply(const std::map<int, double>& factors) {
  const auto factors_of = [&](const Node& value) {
    std::vector<double> result(value.shape().back(), 1);
    for (int64_t channel = 0; channel < std::ssize(result); ++channel) {
      const auto found = factors.find(variable_of(value, channel).value_or(-1));
      if (found != factors.end()) result[channel] = found->second;
    }
    return result;
  };
  for (const Node* node : absorbers_) {
    const bool swapped = node->input(0)->is_constant() && !node->is(ops::kConv);
    const std::vector<double> before = factors_of(*node->input(swapped ? 1 : 0));
    const std::vector<double> after = factors_of(*node);
    Node& constant = *node->input(swapped ? 0 : 1);
    if (!node->is(ops::kConv)) {
      multiply_elements(constant,
                        [&](int64_t i) { return after[i] / (node->is(Function::mul) ? before[i] : 1); });
      continue;
    }
    const int64_t channels = constant.shape().back();
    const int64_t depth = constant.size() / std::ssize(after);
    const int64_t group_outputs = std::ssize(after) / node->integer("groups");
    multiply_elements(constant, [&](int64_t i) {
      return after[i / depth] / before[i / depth / group_outputs * channels + i % channels];
    });
    multiply_elements(*node->input(2), [&](int64_t i) { return after[i]; });
  }
}

}  // namespace intaglio::quantize
