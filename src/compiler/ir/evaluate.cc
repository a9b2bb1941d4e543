#include "compiler/ir/evaluate.h"

#include <cmath>
#include <limits>

#include "support/float_mode.h"
#include "support/interrupt.h"

namespace intaglio {
namespace {

using Values = std::vector<std::shared_ptr<const Tensor>>;

const Tensor& given_for(const Node& input, const TensorMap& inputs) {
  const TensorSpec spec{input.name, input.dtype(), input.shape(), input.type.bounded_axes()};
  const auto found = inputs.find(input.name);
  if (found == inputs.end() || found->second.dtype() != spec.dtype || !spec.admits(found->second.shape())) {
    fail(ErrorKind::invalid_argument, "input ", quote(spec.name), " must be given, as ", spec.dtype, " ",
         shape_text(spec));
  }
  return found->second;
}

/// The caller's tensor for an input, or the length of one of its axes.
std::shared_ptr<const Tensor> given_value(const Node& node, const TensorMap& inputs) {
  if (node.is(kInput)) return std::make_shared<const Tensor>(given_for(node, inputs));
  const Tensor& input = given_for(*node.graph->inputs()[node.integer("input")], inputs);
  return std::make_shared<const Tensor>(Shape{}, Shape{input.shape()[node.integer("axis")]});
}

std::shared_ptr<const Tensor> computed_value(const Node& node, const Values& values) {
  Shape shape = node.shape();
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    if (const Node* length = node.type.dim(axis).length) {
      shape[axis] = std::clamp<int64_t>(values[length->id]->values<int64_t>()[0], 0, shape[axis]);
    }
  }
  std::vector<const Tensor*> arguments(node.inputs.size());
  std::ranges::transform(node.inputs, arguments.begin(),
                         [&](const Node* input) { return values[input->id].get(); });
  auto result = std::make_shared<Tensor>(node.dtype(), shape);
  with_context(describe_sources(node), [&] { node.op->evaluate(node, arguments, *result); });
  return result;
}

Tensor with_canonical_nans(Tensor tensor) {
  if (tensor.dtype() == DType::f32) {
    std::ranges::replace_if(
        tensor.values<float>(), [](float value) { return std::isnan(value); },
        std::numeric_limits<float>::quiet_NaN());
  }
  return tensor;
}

}  // namespace

TensorMap evaluate(const Graph& graph, const TensorMap& inputs) {
  const IeeeMode mode;
  Values values(graph.nodes().size());
  std::vector<int> reads(graph.nodes().size());
  for (const Node* node : graph.nodes()) {
    allow_interrupt();
    if (node->is_constant()) {
      values[node->id] = node->value;
    } else {
      values[node->id] =
          node->op->evaluate == nullptr ? given_value(*node, inputs) : computed_value(*node, values);
    }
    // Scalars stay, since a type may name one as a length after its last reader.
    for (const Node* input : node->inputs) {
      if (++reads[input->id] == input->readers && input->rank() > 0) values[input->id].reset();
    }
  }
  TensorMap outputs;
  for (const auto& [name, value] : graph.outputs()) outputs[name] = with_canonical_nans(*values[value->id]);
  return outputs;
}

}  // namespace intaglio
