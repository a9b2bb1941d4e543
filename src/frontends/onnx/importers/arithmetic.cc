#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/formulas.h"
#include "frontends/onnx/importers/normalization.h"
#include "support/dtype.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

bool reduces(const Node& node, Reduction reduction) {
  return node.is(kReduce) && reduction_of(node) == reduction;
}

/// Recognizes a decomposed LogSoftmax, log(sum(exp(x - max(x)))), and keeps it as precise as the operator.
Results logarithm_of(const Call& call) {
  Node* sum = call.input(0);
  if (reduces(*sum, Reduction::sum) && sum->input(0)->is(Function::exp)) {
    Node* shifted = sum->input(0)->input(0);
    const Node* shift = shifted->is(Function::sub) ? shifted->input(1) : nullptr;
    if (shift != nullptr && reduces(*shift, Reduction::max) && shift->input(0) == shifted->input(0) &&
        shift->axis() == sum->axis()) {
      return log_of_exponentials(shifted, sum->axis());
    }
  }
  return logarithm(sum);
}

/// Folds any number of inputs from left to right.
template <Function kFunction>
Results variadic(const Call& call) {
  Node* result = nullptr;
  for (Node* input : call.inputs()) result = result == nullptr ? input : apply(kFunction, {result, input});
  return result;
}

Results mean(const Call& call) {
  return div(variadic<Function::add>(call).first(), static_cast<double>(call.inputs().size()));
}

Node* reciprocal(Node* x) { return div(1.0, x); }

/// Zero and NaN stay as they are.
Node* sign(Node* x) { return where(is_less(0.0, x), 1.0, where(is_less(x, 0.0), -1.0, x)); }

Results error_function(const Call& call) {
  return cast(apply(Function::erf, {cast(call.input(0), DType::f32)}), call.input(0)->dtype());
}

Node* float_power(Node* base, Node* exponent) {
  if (exponent->is_constant() && exponent->size() == 1 && exponent->uniform_value())
    return raised_to(with_rank(base, exponent->rank()), *exponent->uniform_value());
  return apply(Function::pow, {base, cast(exponent, DType::f32)});
}

Results power(const Call& call) {
  Node* base = call.input(0);
  Node* exponent = call.input(1);
  if (base->dtype() == DType::f32) return float_power(base, exponent);
  Node* exact =
      cast(apply(Function::pow, {cast(base, DType::i64), cast(exponent, DType::i64)}), base->dtype());
  if (exponent->dtype() != DType::f32) return exact;
  Node* rounded = cast(float_power(cast(base, DType::f32), exponent), base->dtype());
  return where(is_equal(exponent, apply(Function::floor, {exponent})), exact, rounded);
}

Results modulo(const Call& call) {
  Node* divisor = call.input(1);
  Node* rest = apply(Function::fmod, {call.input(0), divisor});
  if (call.flag("fmod")) return rest;
  Node* direction = sign(divisor);
  rest = where(is_less(mul(sign(rest), direction), 0.0), add(rest, divisor), rest);
  // A float result of zero takes the divisor's sign too.
  return rest->dtype() == DType::f32 ? mul(magnitude(rest), direction) : rest;
}

DType target_type(const Call& call) {
  const std::optional dtype = dtype_from_onnx(call.get<int64_t>("to"));
  if (!dtype) {
    refuse("it casts to ", onnx_type_name(call.get<int64_t>("to")),
           ". Use a float of 16 bits or more, or an integer of 8 bits or more");
  }
  return *dtype;
}

Results cast_to(const Call& call) { return cast(call.input(0), computed_type(target_type(call))); }

Results cast_like(const Call& call) { return cast(call.input(0), call.input(1)->dtype()); }

Results bit_cast(const Call& call) {
  Node* x = call.input(0);
  const DType target = target_type(call);
  if (is_float(x->dtype()) || !is_integer(target))
    refuse("it reads the bits of ", x->dtype(), " as ", target, ". Do that outside the model");
  require(size_of(x->dtype()) == size_of(target), x->dtype(), " and ", target, " differ in width");
  return cast(x, target);
}

}  // namespace

std::vector<Importer> arithmetic_importers() {
  constexpr std::string_view kCastLimits =
      "no text, and no type narrower than float16 or int8; all floats are float32 inside the model";
  return {
      {"Abs", unary<Function::abs>, Runs::in_float},
      {"Add", binary<Function::add>, Runs::in_float},
      {"Atan", unary<Function::atan>, Runs::in_float},
      {"BitCast", bit_cast, Runs::exactly, "between integer types"},
      {"Cast", cast_to, Runs::in_float, kCastLimits},
      {"CastLike", cast_like, Runs::in_float, kCastLimits},
      {"Ceil", unary<Function::ceil>, Runs::in_float},
      {"Cos", unary<Function::cos>, Runs::in_float},
      {"Div", binary<Function::div>, Runs::in_float, "an integer divided by zero is 0"},
      {"Erf", error_function, Runs::in_float},
      {"Exp", unary<Function::exp>, Runs::in_float},
      {"Expm1", unary<Function::expm1>, Runs::in_float},
      {"Floor", unary<Function::floor>, Runs::in_float},
      {"Log", logarithm_of, Runs::in_float},
      {"Log1p", unary<Function::log1p>, Runs::in_float},
      {"Max", variadic<Function::max>, Runs::in_float},
      {"Mean", mean, Runs::in_float},
      {"Min", variadic<Function::min>, Runs::in_float},
      {"Mod", modulo, Runs::in_float},
      {"Mul", binary<Function::mul>, Runs::in_float},
      {"Neg", unary<Function::negate>, Runs::in_float},
      {"Pow", power, Runs::in_float, "a fractional power of an integer passes through float32"},
      {"Reciprocal", formula<reciprocal>, Runs::in_float},
      {"Round", unary<Function::round>, Runs::in_float},
      {"Sign", formula<sign>, Runs::in_float},
      {"Sin", unary<Function::sin>, Runs::in_float},
      {"Sqrt", unary<Function::sqrt>, Runs::in_float},
      {"Sub", binary<Function::sub>, Runs::in_float},
      {"Sum", variadic<Function::add>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
