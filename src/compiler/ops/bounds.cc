#include "compiler/ops/bounds.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

constexpr Bounds kUnknown = {-INFINITY, INFINITY};

/// The bounds of a function that is monotonic in each argument.
template <class Compute>
Bounds corners(Bounds a, Bounds b, Compute compute) {
  const std::array values = {compute(a.low, b.low), compute(a.low, b.high), compute(a.high, b.low),
                             compute(a.high, b.high)};
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return kUnknown;
  return {std::ranges::min(values), std::ranges::max(values)};
}

/// A result that could overflow its integer type has unknown bounds.
Bounds fitted(Bounds bounds, DType dtype) {
  if (dtype == DType::boolean) return bounds.low >= 0 && bounds.high <= 1 ? bounds : Bounds{0, 1};
  const double limit = dtype == DType::i32 ? INT32_MAX : INFINITY;
  const bool is_wide = dtype == DType::i32 || dtype == DType::i64;
  return is_wide && bounds.low >= -limit && bounds.high <= limit ? bounds : kUnknown;
}

/// `budget` keeps a long chain of arithmetic on the data from being walked many times over.
Bounds bounds_within(const Node* node, int& budget) {
  if (is_float(node->dtype()) || --budget < 0) return kUnknown;
  if (const std::optional value = node->uniform_value()) return {*value, *value};
  if (node->is(kInputLength)) return {0, static_cast<double>(node->integer("capacity"))};
  if (node->is(kSize))
    return {static_cast<double>(node->integer("low")), static_cast<double>(node->integer("high"))};
  if (node->is(kReshape)) return bounds_within(node->input(0), budget);

  Bounds bounds = kUnknown;
  if (node->is(kCast)) bounds = bounds_within(node->input(0), budget);
  if (is_reduction(*node, kReduce, Reduction::sum)) {
    const auto count = static_cast<double>(node->input(0)->shape()[node->axis()]);
    bounds = corners(bounds_within(node->input(0), budget), {0, count}, std::multiplies());
  }
  if (node->op->function) {
    std::array<Bounds, 3> inputs{};
    for (size_t i = 0; i < node->inputs.size(); ++i) inputs[i] = bounds_within(node->inputs[i], budget);
    bounds = bounds_of_function(*node->op->function, inputs[0], inputs[1], inputs[2]);
  }
  return fitted(bounds, node->dtype());
}

Bounds joined(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// Leaves room for a float's rounding, and for passes that round in another order.
Bounds widened(Bounds bounds) {
  constexpr double kRoom = 0x1p-18;
  const double room = kRoom * std::max(std::fabs(bounds.low), std::fabs(bounds.high));
  return std::isfinite(room) ? Bounds{bounds.low - room, bounds.high + room} : bounds;
}

/// The bounds of floats say nothing of NaN.
Bounds bounds_of_floats(const Node& node, Bounds a, Bounds b, Bounds c) {
  switch (const Function function = *node.op->function) {
    case Function::add:
    case Function::sub:
    case Function::mul: return widened(bounds_of_function(function, a, b, c));
    case Function::min:
    case Function::max:
    case Function::select: return bounds_of_function(function, a, b, c);
    case Function::div: return b.low > 0 ? widened(corners(a, b, std::divides())) : kUnknown;
    case Function::floor:
    case Function::ceil:
    case Function::round: return {std::floor(a.low), std::ceil(a.high)};
    case Function::sigmoid: return {0, 1};
    case Function::clamp: return {parameters_of(node).first, parameters_of(node).second};
    default: return kUnknown;
  }
}

Bounds bounds_of_cast(const Node& cast, Bounds input) {
  if (cast.dtype() == DType::boolean) return kUnknown;
  if (is_float(cast.dtype())) return input;
  // NaN becomes zero.
  return joined({std::trunc(input.low), std::trunc(input.high)}, {0, 0});
}

/// The bounds of all the elements of a tensor together.
class ElementBounds {
 public:
  Bounds of(const Node* node, int depth) {
    constexpr int kDeepest = 128;
    if (const auto found = known_.find(node); found != known_.end()) return found->second;
    if (depth == kDeepest) return kUnknown;
    const Bounds bounds = compute(*node, depth + 1);
    return known_[node] = node->dtype() == DType::f32 ? bounds : fitted(bounds, node->dtype());
  }

 private:
  Bounds compute(const Node& node, int depth) {
    constexpr int64_t kLargestConstant = 4096;
    if (node.is(kInputLength) || node.is(kSize)) return bounds_of(&node);
    if (node.is_constant() && node.size() > 0 && node.size() <= kLargestConstant) {
      const std::vector values = to_vector<double>(*node.value);
      const auto [low, high] = std::ranges::minmax(values);
      return std::ranges::any_of(values, [](double x) { return std::isnan(x); }) ? kUnknown
                                                                                 : Bounds{low, high};
    }
    if (node.is(kCast)) return bounds_of_cast(node, widened(of(node.input(0), depth)));
    if (is_reduction(node, kReduce, Reduction::max) || is_reduction(node, kReduce, Reduction::min))
      return node.input(0)->type.is_static() && node.input(0)->size() > 0 ? of(node.input(0), depth)
                                                                          : kUnknown;
    if (!node.moved_inputs().empty() && !node.is(kPool)) {
      // Some moves fill in zeros.
      Bounds picked{0, 0};
      for (const Node* input : node.moved_inputs()) picked = joined(picked, of(input, depth));
      return picked;
    }
    if (!node.op->function) return kUnknown;
    std::array<Bounds, 3> inputs{};
    for (size_t i = 0; i < node.inputs.size(); ++i) inputs[i] = of(node.inputs[i], depth);
    return is_float(node.dtype()) ? bounds_of_floats(node, inputs[0], inputs[1], inputs[2])
                                  : bounds_of_function(*node.op->function, inputs[0], inputs[1], inputs[2]);
  }

  std::map<const Node*, Bounds> known_;
};

}  // namespace

Bounds bounds_of_function(Function function, Bounds a, Bounds b, Bounds c) {
  const auto truth = [](bool always, bool never) { return Bounds{always ? 1.0 : 0.0, never ? 0.0 : 1.0}; };
  switch (function) {
    case Function::add: return corners(a, b, std::plus());
    case Function::sub: return corners(a, b, std::minus());
    case Function::mul: return corners(a, b, std::multiplies());
    case Function::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Function::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Function::equal: return truth(false, a.high < b.low || b.high < a.low);
    case Function::less: return truth(a.high < b.low, a.low >= b.high);
    case Function::less_equal: return truth(a.high <= b.low, a.low > b.high);
    case Function::select: return {std::min(b.low, c.low), std::max(b.high, c.high)};
    case Function::div:
      if (b.low > 0) return corners(a, b, [](double x, double y) { return std::trunc(x / y); });
      return a.low >= 0 && b.low == 0 ? Bounds{0, a.high} : kUnknown;
    case Function::fmod: return a.low >= 0 && b.low > 0 ? Bounds{0, std::min(a.high, b.high - 1)} : kUnknown;
    default: return kUnknown;
  }
}

Bounds bounds_of(const Node* scalar) {
  constexpr int kBudget = 256;
  int budget = kBudget;
  return bounds_within(scalar, budget);
}

Bounds bounds_through_data(const Node* scalar) { return ElementBounds().of(scalar, 0); }

}  // namespace intaglio::ops
