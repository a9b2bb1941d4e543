// Comparisons, and operators on booleans and bits.
#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/formulas.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

template <Function kFunction>
Results comparison(const Call& call) {
  return compare(kFunction, call.input(0), call.input(1));
}

template <Function kFunction>
Results swapped_comparison(const Call& call) {
  return compare(kFunction, call.input(1), call.input(0));
}

Node* inverted(Node* condition) { return apply(Function::bit_xor, {condition, 1.0}); }

/// In two's complement this is -x - 1, at any width and with or without a sign.
Results bitwise_not(const Call& call) { return sub(negated(call.input(0)), 1.0); }

Results bit_shift(const Call& call) {
  require(call.has("direction"), "it lacks the attribute direction");
  const bool left = call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return apply(left ? Function::shift_left : Function::shift_right, {call.input(0), call.input(1)});
}

Results is_nan(const Call& call) { return inverted(is_equal(call.input(0), call.input(0))); }

Results is_infinite(const Call& call) {
  Node* x = call.input(0);
  const bool negative = call.flag("detect_negative", true);
  if (call.flag("detect_positive", true)) return is_equal(negative ? magnitude(x) : x, INFINITY);
  return negative ? is_equal(x, -INFINITY) : is_less(x, -INFINITY);
}

Results choose(const Call& call) { return where(call.input(0), call.input(1), call.input(2)); }

}  // namespace

std::vector<Importer> logical_importers() {
  return {
      {"And", binary<Function::bit_and>, Runs::exactly},
      {"BitShift", bit_shift, Runs::exactly},
      {"BitwiseAnd", binary<Function::bit_and>, Runs::exactly},
      {"BitwiseNot", bitwise_not, Runs::exactly},
      {"BitwiseOr", binary<Function::bit_or>, Runs::exactly},
      {"BitwiseXor", binary<Function::bit_xor>, Runs::exactly},
      {"Equal", comparison<Function::equal>, Runs::exactly, "no text"},
      {"Greater", swapped_comparison<Function::less>, Runs::exactly},
      {"GreaterOrEqual", swapped_comparison<Function::less_equal>, Runs::exactly},
      {"IsInf", is_infinite, Runs::exactly},
      {"IsNaN", is_nan, Runs::exactly},
      {"Less", comparison<Function::less>, Runs::exactly},
      {"LessOrEqual", comparison<Function::less_equal>, Runs::exactly},
      {"Not", formula<inverted>, Runs::exactly},
      {"Or", binary<Function::bit_or>, Runs::exactly},
      {"Where", choose, Runs::in_float},
      {"Xor", binary<Function::bit_xor>, Runs::exactly},
  };
}

}  // namespace intaglio::onnx
