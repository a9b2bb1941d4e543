#include "onnx/importers/pointwise.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// For any number of inputs, from left to right.
template <Function kFunction>
Results variadic(const Call& call) {
  Node* result = nullptr;
  for (Node* input : call.inputs()) result = result == nullptr ? input : apply(kFunction, {result, input});
  return result;
}

Results mean(const Call& call) {
  return div(variadic<Function::add>(call).values[0], static_cast<double>(call.inputs().size()));
}

Results reciprocal(const Call& call) { return div(1.0, call.input(0)); }

Results cast_to(const Call& call) {
  const std::optional dtype = dtype_from_onnx(call.get<int64_t>("to"));
  if (!dtype)
    refuse("it casts to ONNX element type ", call.get<int64_t>("to"),
           ". Use a float or an integer of 8 bits or more");
  return cast(call.input(0), computed_type(*dtype));
}

}  // namespace

std::vector<Importer> arithmetic_importers() {
  return {
      {"Abs", unary<Function::abs>, Runs::in_float},
      {"Add", binary<Function::add>, Runs::in_float},
      {"Cast", cast_to, Runs::in_float},
      {"Ceil", unary<Function::ceil>, Runs::in_float},
      {"Div", binary<Function::div>, Runs::in_float},
      {"Erf", unary<Function::erf>, Runs::in_float},
      {"Exp", unary<Function::exp>, Runs::in_float},
      {"Floor", unary<Function::floor>, Runs::in_float},
      {"Max", variadic<Function::max>, Runs::in_float},
      {"Mean", mean, Runs::in_float},
      {"Min", variadic<Function::min>, Runs::in_float},
      {"Mul", binary<Function::mul>, Runs::in_float},
      {"Neg", unary<Function::negate>, Runs::in_float},
      {"Reciprocal", reciprocal, Runs::in_float},
      {"Round", unary<Function::round>, Runs::in_float},
      {"Sqrt", unary<Function::sqrt>, Runs::in_float},
      {"Sub", binary<Function::sub>, Runs::in_float},
      {"Sum", variadic<Function::add>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
