// Import turns an Elu, a Softplus and their like into several primitives, but an accelerator has one table
// for each. They are found again by their values, since simplification may have changed their form.
#include <cmath>

#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "exports/onnx/writer.h"
#include "frontends/onnx/import.h"

namespace intaglio::exports {
namespace {

constexpr auto kOperators =
    std::to_array<std::string_view>({"HardSigmoid", "Elu", "Selu", "Softplus", "Softsign", "Sign", "Tan",
                                     "Sinh", "Cosh", "Asin", "Acos", "Asinh", "Acosh", "Atanh"});

/// Points of both signs, from 1e-3 to beyond 1e6. The first is the lowest.
Tensor probe_points() {
  std::vector<float> points;
  for (float point = 0x1p20F; point > 1e-3F; point *= 0.75F) points.insert(points.end(), {-point, point});
  return Tensor({std::ssize(points)}, points);
}

/// Copies the pointwise primitives that lie between one mark and the value, with `points` in the mark's
/// place. Gives null if they read anything else but numbers.
Node* copy_function(const Node& value, Node* points, std::map<const Node*, Node*>& copies,
                    const Node*& mark) {
  if (const auto found = copies.find(&value); found != copies.end()) return found->second;
  Node*& copy = copies[&value];
  if (value.is(kMark)) return std::exchange(mark, &value) == nullptr ? copy = points : nullptr;
  if (value.is_constant()) {
    const std::optional number = value.uniform_value();
    return number ? copy = ops::filled(*points->graph, value.dtype(), {1}, *number) : nullptr;
  }
  if (!value.op->function && !value.is(ops::kCast)) return nullptr;
  std::vector<Node*> inputs;
  for (const Node* input : value.inputs) {
    if (inputs.emplace_back(copy_function(*input, points, copies, mark)) == nullptr) return nullptr;
  }
  return copy = points->graph->add(*value.op, inputs, value.attributes);
}

/// The number that a binary primitive has as its second input, if it is of this function.
std::optional<float> number_in(const Node& node, Function function) {
  const std::optional number = node.is(function) ? node.input(1)->uniform_value() : std::nullopt;
  return number ? std::optional(static_cast<float>(*number)) : std::nullopt;
}

OnnxAttributes guess_attributes(std::string_view op_type, const Node& node, const Tensor& values) {
  if (op_type == "Elu") return {{"alpha", -values.values<float>()[0]}};
  if (op_type != "HardSigmoid" || !node.is(Function::clamp)) return {};
  const std::optional beta = number_in(*node.input(0), Function::add);
  const Node& product = beta ? *node.input(0)->input(0) : *node.input(0);
  return {{"alpha", number_in(product, Function::mul).value_or(1)}, {"beta", beta.value_or(0)}};
}

bool gives(const onnx::SourceNode& candidate, Node* points, const Tensor& values) {
  const onnx::SourceModel model{
      .graph = {.nodes = {candidate}, .inputs = {{"x", DType::f32, points->shape()}}, .outputs = {{"y"}}},
      .opsets = {{"", 11}}};
  const std::array inputs = {TensorSpec{"x", DType::f32, points->shape()}};
  const Node* found = points->graph->add_copy(onnx::import_model(model, inputs), std::span(&points, 1))[0];
  return std::ranges::equal(found->value->values<float>(), values.values<float>(), [](float a, float b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::fabs(a - b) < 1e-6F * std::fabs(b);
  });
}

}  // namespace

std::optional<Value> write_whole_activation(Writer& writer, const Node& node) {
  const auto is_computed = [](const Node* input) { return input->op->function || input->is(ops::kCast); };
  if (!node.op->function || node.dtype() != DType::f32 || std::ranges::none_of(node.inputs, is_computed))
    return std::nullopt;
  Graph scratch;
  Node* points = scratch.add_constant(probe_points());
  std::map<const Node*, Node*> copies;
  const Node* mark = nullptr;
  const Node* copy = copy_function(node, points, copies, mark);
  if (copy == nullptr || mark == nullptr || mark->shape() != node.shape() ||
      static_cast<DType>(mark->integer("type")) == DType::f32)
    return std::nullopt;
  for (const std::string_view op_type : kOperators) {
    const OnnxAttributes attributes = guess_attributes(op_type, node, *copy->value);
    if (!gives({"candidate", "", std::string(op_type), {"x"}, {"y"}, attributes}, points, *copy->value))
      continue;
    const Shape order = writer.value(*mark).order;
    return Value{writer.draft.add(op_type, {writer.read(*mark, order)}, attributes), order};
  }
  return std::nullopt;
}

}  // namespace intaglio::exports
