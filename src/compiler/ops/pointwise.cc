#include "compiler/ops/pointwise.h"

#include <cmath>

#include "compiler/ops/bounded.h"
#include "compiler/ops/constants.h"
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/layout.h"
#include "numerics/arithmetic.h"
#include "numerics/integer_arithmetic.h"
#include "numerics/quantized_type.h"
#include "numerics/saturation.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

/// Computes `function(a, b, c)` for each element, in T. Missing arguments repeat the last one.
template <class T, class Compute>
void map_elements(Arguments arguments, Tensor& result, Compute function) {
  std::vector<std::vector<T>> columns;
  for (const Tensor* argument : arguments)
    columns.push_back(to_vector<T>(broadcast_to(*argument, result.shape())));
  const std::vector<T>& second = columns[std::min<size_t>(1, columns.size() - 1)];
  std::vector<T> values(result.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = function(columns[0][i], second[i], columns.back()[i]);
  result = convert(Tensor(result.shape(), values), result.dtype());
}

Type infer_function(const Node& node) {
  const Function function = *node.op->function;
  const DType dtype = node.input(0)->dtype();
  require(std::ssize(node.inputs) == traits_of(function).arity, node.op->name,
          " has a wrong number of inputs");
  for (const Node* input : node.inputs) require_dtype(*input, dtype);
  require(
      dtype == DType::f32 ? takes_floats(function) : !is_float(dtype) && arithmetic::takes_integers(function),
      node.op->name, " is not defined on ", dtype);
  parameters_of(node);
  return Type::of(dtype, broadcast_dims(node.inputs));
}

template <Function kFunction>
float evaluate_floats(float a, float b, float c, FunctionParameters parameters) {
  return arithmetic::evaluate<kFunction>(a, b, c, parameters);
}

constexpr auto kFloatFunctions = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{evaluate_floats<static_cast<Function>(kIndex)>...};
}(std::make_index_sequence<kFunctionCount>());

void evaluate_function(const Node& node, Arguments arguments, Tensor& result) {
  const Function function = *node.op->function;
  if (arguments.back()->dtype() != DType::f32) {
    return map_elements<int64_t>(arguments, result, [&](int64_t a, int64_t b, int64_t c) {
      return arithmetic::evaluate_integers(function, result.dtype(), a, b, c);
    });
  }
  const auto compute = kFloatFunctions[static_cast<size_t>(function)];
  map_elements<float>(arguments, result, [&, parameters = parameters_of(node)](float a, float b, float c) {
    return compute(a, b, c, parameters);
  });
}

Op elementwise_op(std::string_view name, Op::Infer infer, Op::Evaluate evaluate, Gradient gradient,
                  std::optional<Function> function = {}) {
  return {name,     infer,        evaluate, computes, Axes::elementwise, ignores_padding,
          gradient, kOwnLowering, {},       function};
}

Op function_op(std::string_view name, Function function) {
  return elementwise_op(name, infer_function, evaluate_function, autodiff::through_function, function);
}

const auto kFunctionOps = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array{function_op(kFunctions[kIndex].name, static_cast<Function>(kIndex))...};
}(std::make_index_sequence<kFunctionCount>());

Type infer_cast(const Node& node) {
  require(node.integer("to") >= 0 && node.integer("to") < kDTypeCount, "a cast to an unknown type");
  return node.input(0)->type.with(static_cast<DType>(node.integer("to")));
}

void evaluate_cast(const Node& /*node*/, Arguments arguments, Tensor& result) {
  result = convert(*arguments[0], result.dtype());
}

/// Checks the inputs of a quantize or dequantize node, and gives the type of its codes.
DType code_type(const Node& node) {
  const DType dtype = node.input(2)->dtype();
  require_dtype(*node.input(1), DType::f32);
  require(holds_activations(dtype), "codes are uint8 or int16, not ", dtype);
  require(node.inputs.size() == 3 && broadcast_dims(node.inputs) == node.input(0)->type.dims(),
          "scales do not fit their tensor");
  return dtype;
}

Type infer_quantize(const Node& node) {
  require_dtype(*node.input(0), DType::f32);
  return node.input(0)->type.with(code_type(node));
}

void evaluate_quantize(const Node& /*node*/, Arguments arguments, Tensor& result) {
  const auto lowest = static_cast<float>(codes_of(result.dtype()).min);
  const auto highest = static_cast<float>(codes_of(result.dtype()).max);
  map_elements<float>(arguments, result, [&](float x, float inverse_scale, float zero_point) {
    const float scaled =
        arithmetic::scale_and_clamp(x, inverse_scale, lowest - zero_point, highest - zero_point);
    return arithmetic::round_to_even(scaled) + zero_point;
  });
}

Type infer_dequantize(const Node& node) {
  require_dtype(*node.input(0), code_type(node));
  return node.input(0)->type.with(DType::f32);
}

void evaluate_dequantize(const Node& /*node*/, Arguments arguments, Tensor& result) {
  // A pointer to a function that is always inlined does not compile at every level of optimization.
  map_elements<float>(arguments, result, [](auto... values) { return arithmetic::dequantize(values...); });
}

}  // namespace

const Op kBoundary = function_op("boundary", Function::identity);
const Op kCast = elementwise_op("cast", infer_cast, evaluate_cast, autodiff::through_cast);
const Op kQuantize = elementwise_op("quantize", infer_quantize, evaluate_quantize, kEstimatedGradient);
const Op kDequantize =
    elementwise_op("dequantize", infer_dequantize, evaluate_dequantize, kEstimatedGradient);

const Op& op_for(Function function) { return kFunctionOps[static_cast<size_t>(function)]; }

bool is_truncation(const Node& node) {
  return node.is(kCast) && is_integer(node.dtype()) && node.input(0)->dtype() == DType::f32 &&
         !is_comparison(*node.input(0));
}

float evaluate_float(Function function, float a, float b) {
  return kFloatFunctions[static_cast<size_t>(function)](a, b, b, {});
}

FunctionParameters parameters_of(const Node& node) {
  if (node.is(Function::clamp)) return {node.real("min"), node.real("max")};
  return {node.is(Function::leaky_relu) ? node.real("slope") : 0};
}

bool saturates_within(const Node& quantize, FunctionParameters bounds) {
  const Node& inverse_scales = *quantize.input(1);
  const Node& zero_points = *quantize.input(2);
  if (!inverse_scales.is_constant() || !zero_points.is_constant() ||
      inverse_scales.shape() != zero_points.shape())
    return false;
  const QuantizedType codes = codes_of(quantize.dtype());
  const auto saturates = [&](float inverse_scale, float zero_point) {
    return saturates_below(bounds.first, inverse_scale, zero_point, codes) &&
           saturates_above(bounds.second, inverse_scale, zero_point, codes);
  };
  return std::ranges::equal(to_vector<float>(*inverse_scales.value), to_vector<float>(*zero_points.value),
                            saturates);
}

bool is_comparison(const Node& node) {
  return node.is(Function::equal) || node.is(Function::less) || node.is(Function::less_equal);
}

std::vector<Dim> broadcast_dims(std::span<Node* const> values) {
  std::vector<Dim> dims(values[0]->rank());
  for (const Node* value : values) {
    require(value->rank() == values[0]->rank(), "the shapes ", values[0]->shape(), " and ", value->shape(),
            " differ in rank");
    for (int64_t axis = 0; axis < value->rank(); ++axis) {
      const Dim dim = value->type.dim(axis);
      if (dim == Dim{1}) continue;
      require(dims[axis] == Dim{1} || dims[axis] == dim, "the shapes ",
              join(values, " and ", [](const Node* other) { return shape_text(other->shape()); }),
              " do not broadcast");
      dims[axis] = dim;
    }
  }
  return dims;
}

Node* apply(Function function, const std::vector<Argument>& arguments, Attributes attributes) {
  const Node* typed = nullptr;
  int64_t rank = 0;
  for (const Argument& argument : arguments) {
    if (argument.node == nullptr) continue;
    typed = argument.node;
    rank = std::max(rank, typed->rank());
  }
  ensure(typed != nullptr, "a pointwise op has no tensor among its arguments");
  std::vector<Node*> inputs(arguments.size());
  std::ranges::transform(arguments, inputs.begin(), [&](const Argument& argument) {
    if (argument.node != nullptr) return with_rank(argument.node, rank);
    return filled(*typed->graph, typed->dtype(), Shape(rank, 1), argument.number);
  });
  for (int64_t axis = 0; axis < rank; ++axis) conform_together(inputs, axis);
  return typed->graph->add(op_for(function), std::move(inputs), std::move(attributes));
}

Node* compare(Function function, Argument a, Argument b) {
  return cast(apply(function, {a, b}), DType::boolean);
}

Node* where(Node* condition, Argument if_true, Argument if_false) {
  const Node* typed = if_true.node != nullptr ? if_true.node : if_false.node;
  ensure(typed != nullptr, "a selection has no tensor to choose");
  return apply(Function::select, {cast(condition, typed->dtype()), if_true, if_false});
}

Node* cast(Node* x, DType dtype) {
  // A comparison is already 0 or 1, so casts to boolean and back cancel, and it can stay in its epilogue.
  if (x->is(kCast) && x->dtype() == DType::boolean && x->input(0)->dtype() == dtype &&
      is_comparison(*x->input(0))) {
    return x->input(0);
  }
  return x->dtype() == dtype ? x : x->graph->add(kCast, {x}, {{"to", static_cast<int64_t>(dtype)}});
}

}  // namespace intaglio::ops
