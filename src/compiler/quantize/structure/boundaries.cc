#include "compiler/quantize/structure/boundaries.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/box_decoding.h"
#include "compiler/quantize/structure/exact_paths.h"

namespace intaglio::quantize {
namespace {

/// Whether the value is constant, or is computed within the reader's own operator.
bool is_inside(const Node& value, const Node& reader) {
  return std::ranges::all_of(origins_of(value), [&](size_t id) {
    const Node& origin = *value.graph->nodes()[id];
    return origin.is_constant() ||
           (!origin.is(kInput) &&
            std::ranges::find_first_of(origin.sources, reader.sources) != origin.sources.end());
  });
}

/// The range beyond which the reader's result no longer changes, if it has one.
std::optional<Range> useful_range(const Node& reader, const Node& operand, Range seen) {
  if (reader.is(Function::sigmoid)) return Range{-12, 12};
  if (reader.is(Function::tanh) || reader.is(Function::erf)) return Range{-6, 6};
  // What lies far below the largest logit is a mask. So far below, exp gives exactly 0.
  if (reader.is(ops::kSoftmax)) return Range{-std::max(128.0F, 4 * seen.high), seen.high};
  if (reader.is(ops::kGridSample) && &operand == reader.input(1) &&
      reader.integer("padding") != static_cast<int64_t>(GridSampling::Padding::reflection)) {
    return Range{-3, 3};  // A whole pixel beyond the edge of even the smallest image.
  }
  // A mask of the points in view must not widen their grid.
  if (ops::is_comparison(reader)) {
    const std::optional limit = reader.input(&operand == reader.input(0) ? 1 : 0)->uniform_value();
    if (limit && std::fabs(*limit) <= 2) return Range{-3, 3};
  }
  return std::nullopt;
}

/// The range that all the readers of a boundary can use, such as the samplers of a feature pyramid's levels.
std::optional<Range> useful_range(const Node& boundary, Range seen) {
  Range useful;
  for (const Node* reader : std::span(boundary.graph->nodes()).subspan(boundary.id + 1)) {
    if (std::ranges::count(reader->inputs, &boundary) == 0) continue;
    const std::optional part = useful_range(*reader, boundary, seen);
    if (!part) return std::nullopt;
    useful = useful.joined(*part);
  }
  return useful;
}

/// Outputs do not count as readers, since they take the value before it is rounded.
bool has_one_reader(const Node& value) {
  return value.readers - std::ranges::count(value.graph->outputs(), &value, &GraphOutput::value) == 1;
}

bool is_reciprocal(const Node& node) { return node.is(Function::div) && node.input(0)->uniform_value() == 1; }

/// The largest magnitude that was seen, as a multiple of the smallest.
double spread_of(const ValueStatistics& seen) {
  const double largest = seen.range().magnitude();
  double smallest = largest;
  for (const ChannelStatistics& channel : seen.channels)
    channel.for_each_bin([&](double low, double, double, int) { smallest = std::min(smallest, low); });
  return largest / smallest;
}

/// The precision that keeps a value from rounding to a zero at which its reader is infinite.
std::optional<Precision> precision_off_zero(const Node& reader, const Node& operand,
                                            const ValueStatistics& seen) {
  if (!reader.is(Function::log) && !(reader.is(Function::div) && &operand == reader.input(1)))
    return std::nullopt;
  if (2 * spread_of(seen) > INT16_MAX) return Precision::float32;
  if (2 * spread_of(seen) > INT8_MAX || is_reciprocal(reader)) return Precision::int16;
  return std::nullopt;
}

/// A table of 64 straight pieces is within 2% of 1/x down to a 16th of its range, and int16 has a headroom
/// of 4.
constexpr double kWidestReciprocal = 4;

void lower_ceiling(const Node& value, Precision highest, Pins& pins) {
  Precision& ceiling = pins.ceilings.try_emplace(value.id, highest).first->second;
  ceiling = std::min(ceiling, highest);
}

/// Limits the node's result if it is that of a limited layer, or of what is fused with one.
void limit_result(const Node& node, const Placement& placement, std::map<size_t, Precision>& limited,
                  Pins& pins) {
  if (placement.highest_result && multiplies_codes(node)) limited[node.id] = *placement.highest_result;
  for (const Node* input : node.inputs) {
    if (limited.contains(input->id) && (node.is(Function::add) || node.is(Function::clamp)))
      limited[node.id] = limited.at(input->id);
  }
  if (limited.contains(node.id)) lower_ceiling(node, limited.at(node.id), pins);
}

/// Limits what a layer reads if this node is an add that is fused with it, and so has no boundary on that
/// side.
void limit_residual(const Node& node, Precision highest, Pins& pins) {
  if (!node.is(Function::add)) return;
  for (const int side : {0, 1}) {
    if (!multiplies_codes(*node.input(side)) || !is_boundary(*node.input(1 - side))) continue;
    lower_ceiling(*node.input(side)->input(0), highest, pins);
    lower_ceiling(*node.input(1 - side)->input(0), highest, pins);
  }
}

std::set<Edge> find_product_operands(const Graph& graph) {
  const std::vector<Destination> destinations = find_destinations(graph);
  const auto is_computed = [](const Node* input) { return !input->is_constant() && input->size() > 0; };
  std::set<Edge> edges;
  for (const Node* node : graph.nodes()) {
    if (node->is(ops::kMatMul) && node->dtype() == DType::f32 &&
        std::ranges::all_of(node->inputs, is_computed) && destinations[node->id] < Destination::coordinate)
      edges.insert({Edge{node->id, 0}, Edge{node->id, 1}});
  }
  return edges;
}

}  // namespace

std::set<Edge> find_boundaries(const Graph& graph, const TargetDescription& target,
                               const Placements& placements, bool round_products) {
  if (!target.rounds_between_ops()) return round_products ? find_product_operands(graph) : std::set<Edge>();
  const auto is_on_chip = [&](const Node& node) {
    return placements.of(node) != nullptr ? placements.of(node)->is_on_chip() : target.place == nullptr;
  };
  const std::vector<Destination> destinations = find_destinations(graph);
  std::set<Edge> edges;
  for (const Node* node : graph.nodes()) {
    if (node->dtype() != DType::f32 || !node->moved_inputs().empty() || multiplies_codes(*node) ||
        destinations[node->id] >= Destination::coordinate || !is_on_chip(*node))
      continue;
    bool has_fused = false;
    for (size_t index = 0; index < node->inputs.size(); ++index) {
      const Node& value = *node->inputs[index];
      if (value.dtype() != DType::f32 || value.size() == 0 || is_inside(value, *node)) continue;
      if (!target.fuses(value, *node) || std::exchange(has_fused, true)) edges.insert({node->id, index});
    }
  }
  return edges;
}

void constrain_to_placements(const Graph& graph, const TargetDescription& target,
                             const Placements& placements, Pins& pins) {
  std::map<size_t, Precision> limited_results;
  for (const Node* node : graph.nodes()) {
    const Placement* placement = placements.of(*node);
    if (placement == nullptr || node->is(ops::kTranspose) || node->is(ops::kReshape)) continue;
    if (!placement->is_on_chip() && node->is(ops::kConv))
      pins.constraints.float_layers.emplace(
          node->id, text("on ", target.name, " it runs on the CPU: ", placement->reason));
    if (!placement->is_on_chip()) continue;
    if (target.highest_with_residual) limit_residual(*node, *target.highest_with_residual, pins);
    limit_result(*node, *placement, limited_results, pins);
    if (!placement->highest) continue;
    const auto limit = [&](const Node* value) { lower_ceiling(*value, *placement->highest, pins); };
    if (multiplies_codes(*node)) limit(node->input(0));
    if (!node->moved_inputs().empty()) limit(node);
    for (const Node* input : node->inputs) {
      const bool is_grid = node->is(ops::kGridSample) && input == node->input(1);
      if (is_boundary(*input) && !is_grid) limit(input->input(0));
    }
  }
}

void mark_boundaries(Graph& graph, const std::set<Edge>& edges) {
  std::map<const Node*, Node*> boundaries;
  graph.rewrite([&](Node& node) -> Node* {
    std::vector<Node*> inputs = node.inputs;
    for (size_t index = 0; index < inputs.size(); ++index) {
      if (!edges.contains({node.id, index})) continue;
      Node*& boundary = boundaries[inputs[index]];
      if (boundary == nullptr) boundary = graph.add(ops::kBoundary, {inputs[index]});
      inputs[index] = boundary;
    }
    return inputs == node.inputs ? nullptr : graph.add(*node.op, inputs, node.attributes);
  });
}

void split_divisions(Graph& graph, const Placements& placements) {
  std::map<const Node*, Node*> reciprocals;
  graph.rewrite([&](Node& node) -> Node* {
    const Placement* placement = placements.of(node);
    if (!node.is(Function::div) || is_reciprocal(node) || !is_boundary(*node.input(1)) ||
        placement == nullptr || placement->op_type != "Div")
      return nullptr;
    Node*& reciprocal = reciprocals[node.input(1)];
    if (reciprocal == nullptr) reciprocal = graph.add(ops::kBoundary, {ops::div(1.0, node.input(1))});
    return ops::mul(node.input(0), reciprocal);
  });
}

std::vector<std::vector<size_t>> find_interpolated_pairs(const Graph& graph) {
  std::vector<std::vector<size_t>> pairs;
  for (const Node* node : graph.nodes()) {
    const Node* first = node->is(ops::kGridSample) ? node->input(0) : node;
    while (first->is(ops::kResample)) first = first->input(0);
    if (first != node && is_boundary(*first)) pairs.push_back({first->input(0)->id, node->id});
  }
  return pairs;
}

std::vector<std::vector<size_t>> find_rectified_pairs(const Graph& graph) {
  std::vector<std::vector<size_t>> pairs;
  for (const Node* node : graph.nodes()) {
    if (!(node->is(Function::leaky_relu) || node->is(Function::prelu)) || !is_boundary(*node->input(0)))
      continue;
    const Node& value = *node->input(0)->input(0);
    if (node->input(0)->readers == 1 && value.readers == 1 && value.is(ops::kConv))
      pairs.push_back({value.id, node->id});
  }
  return pairs;
}

std::vector<Pin> pins_from_readers(const Graph& graph, const Statistics& statistics, bool divides_by_tables) {
  std::vector<Pin> pins = pins_for_box_decoding(graph);
  for (const Node* reader : graph.nodes()) {
    for (const Node* boundary : reader->inputs) {
      if (!is_boundary(*boundary)) continue;
      const Node* value = &before_unshared_moves(*boundary->input(0));
      if (!statistics.values.contains(value->id)) continue;
      const ValueStatistics& seen = statistics.values.at(value->id);
      const Range range = seen.range();
      const std::optional useful = useful_range(*boundary, range);
      if (seen.non_finite > 0) {
        pins.push_back({.value = value->id,
                        .precision = Precision::float32,
                        .rank = kCompilersRank,
                        .origin = "it holds infinities"});
      } else if (const std::optional precision = precision_off_zero(*reader, *boundary, seen)) {
        pins.push_back({.value = value->id,
                        .precision = precision,
                        .rank = kCompilersRank,
                        .origin = "a logarithm or a division would read a rounded zero",
                        .is_least = true});
      } else if (divides_by_tables && is_reciprocal(*value) && is_boundary(*value->input(1))) {
        pins.push_back(
            {.value = value->id,
             .precision = spread_of(seen) <= kWidestReciprocal ? Precision::int16 : Precision::float32,
             .rank = kCompilersRank,
             .origin = "it is the reciprocal of a divisor",
             .is_least = true});
      } else if (useful && has_one_reader(*value) && useful->joined(range) != *useful) {
        const Range narrowed{std::max(range.low, useful->low), std::min(range.high, useful->high)};
        pins.push_back({.value = value->id, .ranges = {narrowed}, .rank = kCompilersRank});
      }
      // A position needs more than 256 codes.
      const bool is_sampler = reader->is(ops::kGridSample) || reader->is(ops::kRoiAlign);
      if (is_sampler && boundary == reader->input(1) && seen.non_finite == 0) {
        pins.push_back({.value = value->id,
                        .precision = Precision::int16,
                        .rank = kCompilersRank,
                        .origin = "it holds positions"});
      }
    }
  }
  return pins;
}

}  // namespace intaglio::quantize
