#include <cmath>
#include <numbers>

#include "compiler/ops/ops.h"
#include "exports/onnx/writer.h"
#include "support/dtype.h"

namespace intaglio::exports {
namespace {

using Tensors = std::vector<std::string>;

std::optional<std::string_view> operator_for(Function function, DType dtype) {
  using enum Function;
  static const std::map<Function, std::string_view> kForNumbers = {{negate, "Neg"},
                                                                   {abs, "Abs"},
                                                                   {floor, "Floor"},
                                                                   {ceil, "Ceil"},
                                                                   {round, "Round"},
                                                                   {sqrt, "Sqrt"},
                                                                   {exp, "Exp"},
                                                                   {tanh, "Tanh"},
                                                                   {erf, "Erf"},
                                                                   {sigmoid, "Sigmoid"},
                                                                   {add, "Add"},
                                                                   {sub, "Sub"},
                                                                   {mul, "Mul"},
                                                                   {div, "Div"},
                                                                   {min, "Min"},
                                                                   {max, "Max"},
                                                                   {prelu, "PRelu"},
                                                                   {log, "Log"},
                                                                   {sin, "Sin"},
                                                                   {cos, "Cos"},
                                                                   {atan, "Atan"},
                                                                   {pow, "Pow"},
                                                                   {bit_and, "BitwiseAnd"},
                                                                   {bit_or, "BitwiseOr"},
                                                                   {bit_xor, "BitwiseXor"}};

  static const std::map<Function, std::string_view> kForBooleans = {
      {min, "And"}, {mul, "And"}, {bit_and, "And"}, {max, "Or"}, {bit_or, "Or"}};
  const auto& operators = dtype == DType::boolean ? kForBooleans : kForNumbers;
  return operators.contains(function) ? std::optional(operators.at(function)) : std::nullopt;
}

std::string write_clamp(Draft& draft, const Node& node, const std::string& x) {
  const float low = node.real("min");
  const float high = node.real("max");
  if (low == 0 && high == INFINITY) return draft.add("Relu", {x});
  const auto bound = [&](float value) { return std::isinf(value) ? "" : draft.scalar(DType::f32, value); };
  return draft.add("Clip", {x, bound(low), bound(high)});
}

/// Writes the float-only functions that need attributes, or several operators in opset 11.
std::optional<std::string> write_activation(Draft& draft, const Node& node, const std::string& x) {
  const auto number = [&](double value) { return draft.scalar(DType::f32, value); };
  switch (*node.op->function) {
    using enum Function;
    case clamp: return write_clamp(draft, node, x);
    case leaky_relu: return draft.add("LeakyRelu", {x}, {{"alpha", node.real("slope")}});
    case silu: return draft.add("Mul", {x, draft.add("Sigmoid", {x})});
    case hard_swish:
      return draft.add("Mul", {x, draft.add("HardSigmoid", {x}, {{"alpha", 1.0F / 6}, {"beta", 0.5F}})});
    case log1p: return draft.add("Log", {draft.add("Add", {x, number(1)})});
    case expm1: return draft.add("Sub", {draft.add("Exp", {x}), number(1)});
    case gelu: {
      // Compilers that fuse a GELU look for PyTorch's form, which divides.
      const std::string curve = draft.add("Erf", {draft.add("Div", {x, number(std::numbers::sqrt2)})});
      const std::string product = draft.add("Mul", {x, draft.add("Add", {curve, number(1)})});
      return draft.add("Mul", {product, number(0.5)});
    }
    default: return std::nullopt;
  }
}

/// The arguments and the result are of `dtype`.
std::string write_function(Draft& draft, const Node& node, const Tensors& arguments, DType dtype) {
  using enum Function;
  const Function function = *node.op->function;
  const auto as_numbers = [&](const std::string& truths) {
    return draft.cast(truths, DType::boolean, dtype);
  };
  switch (function) {
    case identity: return arguments[0];
    case equal: return as_numbers(draft.add("Equal", arguments));
    case less: return as_numbers(draft.add("Less", arguments));
    case less_equal:
      return as_numbers(draft.opset() >= 12 ? draft.add("LessOrEqual", arguments)
                                            : draft.add("Not", {draft.add("Greater", arguments)}));
    case select:
      return draft.add("Where",
                       {draft.cast(arguments[0], dtype, DType::boolean), arguments[1], arguments[2]});
    case fmod: return draft.add("Mod", arguments, {{"fmod", int64_t{1}}});
    default: break;
  }
  if (dtype != DType::f32 && (function == min || function == max))
    return draft.add(
        "Where", {draft.add(function == min ? "Less" : "Greater", arguments), arguments[0], arguments[1]});
  if (dtype == DType::f32) {
    if (function == div && node.input(0)->size() == 1 && node.input(0)->uniform_value() == 1)
      return draft.add("Reciprocal", {arguments[1]});
    if (std::optional written = write_activation(draft, node, arguments[0])) return *written;
  }
  const std::optional op_type = operator_for(function, dtype);
  if (!op_type) refuse_export(node, "ONNX has no ", traits_of(function).name, " for ", node.dtype());
  return draft.add(*op_type, arguments);
}

}  // namespace

std::optional<Value> write_pointwise(Writer& writer, const Node& node) {
  if (!node.op->function && !node.is(ops::kCast)) return std::nullopt;
  Draft& draft = writer.draft;
  const Shape order = writer.order_of(node.inputs);
  Tensors arguments;
  for (const Node* input : node.inputs) {
    const bool is_number = input->is_constant() && input->size() == 1 && is_float(input->dtype());
    arguments.push_back(is_number ? draft.scalar(input->dtype(), *input->uniform_value())
                                  : writer.read(*input, order));
  }
  if (node.is(ops::kCast))
    return Value{draft.cast(arguments[0], node.input(0)->dtype(), node.dtype()), order};
  // Some runtimes lack Xor.
  if (node.is(Function::bit_xor) && node.dtype() == DType::boolean)
    return Value{
        draft.add("And", {draft.add("Or", arguments), draft.add("Not", {draft.add("And", arguments)})}),
        order};
  if (const std::optional op_type = operator_for(*node.op->function, node.dtype());
      op_type && node.dtype() == DType::boolean)
    return Value{draft.add(*op_type, arguments), order};

  // Runtimes have few operators for booleans and narrow integers.
  const DType dtype = node.dtype() == DType::f32 || node.dtype() == DType::i32 ? node.dtype() : DType::i64;
  for (std::string& argument : arguments) argument = draft.cast(argument, node.dtype(), dtype);
  return Value{draft.cast(write_function(draft, node, arguments, dtype), dtype, node.dtype()), order};
}

}  // namespace intaglio::exports
