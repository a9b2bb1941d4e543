#include "compiler/quantize/structure/exact_paths.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "support/dtype.h"

namespace intaglio::quantize {
namespace {

bool is_any_of(const Node& node, std::initializer_list<Function> functions) {
  return std::ranges::any_of(functions, [&](Function function) { return node.is(function); });
}

Destination demand_of(const Node& node) {
  using enum Function;
  const bool makes_integers = node.is(ops::kCast) && is_float(node.input(0)->dtype()) &&
                              !is_float(node.dtype()) && node.dtype() != DType::boolean;
  if (makes_integers || is_any_of(node, {floor, ceil, round})) return Destination::coordinate;
  const bool selects = node.is(ops::kTopIndices) || node.is(ops::kSuppress) ||
                       is_any_of(node, {equal, less, less_equal}) ||
                       (node.is(ops::kCast) && node.dtype() == DType::boolean);
  return selects || node.is(ops::kSoftmax) || is_any_of(node, {sigmoid, tanh, exp, sin, cos})
             ? Destination::narrow_reader
             : Destination::ordinary;
}

}  // namespace

bool transforms_coordinates(const Node& conv, Destination destination) {
  // This covers homogeneous points and boxes with a velocity. Integers would be no faster at this depth.
  constexpr int64_t kMostCoordinates = 16;
  const Node& weights = *conv.input(1);
  if (destination < Destination::coordinate || !weights.is_constant()) return false;
  const bool has_one_tap = weights.size() == weights.shape().front() * weights.shape().back();
  return (has_one_tap && weights.shape().back() <= kMostCoordinates) ||
         std::ranges::all_of(weights.value->values<float>(), [](float w) { return w == std::nearbyint(w); });
}

bool places_points(const Node& conv, Destination destination) {
  return destination == Destination::projection && conv.input(1)->rank() == 2;
}

std::vector<Destination> find_destinations(const Graph& graph) {
  std::vector<Destination> destinations(graph.nodes().size());
  const auto raise = [&](const Node* value, Destination destination) {
    destinations[value->id] = std::max(destinations[value->id], destination);
  };
  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    // What reads an index or a mask demands no precision of the floats that were compared to make it.
    if (!is_float(node.dtype())) destinations[node.id] = Destination::ordinary;
    raise(&node, demand_of(node));
    if (node.is(Function::div) && !node.input(1)->is_constant() &&
        destinations[node.id] == Destination::coordinate)
      raise(&node, Destination::projection);
    if (node.is(ops::kGridSample) || node.is(ops::kRoiAlign)) raise(node.input(1), Destination::coordinate);
    if (node.is(ops::kConv) && !transforms_coordinates(node, destinations[node.id])) continue;
    for (const Node* input : node.inputs) raise(input, destinations[node.id]);
  }
  return destinations;
}

}  // namespace intaglio::quantize
