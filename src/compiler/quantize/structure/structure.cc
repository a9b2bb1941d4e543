#include "compiler/quantize/structure/structure.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"
#include "compiler/quantize/structure/exact_paths.h"
#include "compiler/quantize/structure/scale_sharing.h"

namespace intaglio::quantize {
namespace {

constexpr int64_t kFloat = -2;

/// For each node id, `kFloat`, or else the axis that the value's readers would like scales along.
std::vector<int64_t> demand_codes(const Graph& graph, const std::set<size_t>& kernels) {
  std::vector<int64_t> axes(graph.nodes().size(), kFloat);
  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    for (const auto& [input, axis] : node.op->quantized_inputs) {
      if (kernels.contains(node.id)) axes[node.input(input)->id] = node.input(input)->rank() + axis;
    }
    if (is_boundary(node)) axes[node.input(0)->id] = std::max<int64_t>(axes[node.input(0)->id], -1);
    const int64_t axis = axes[node.id];
    if (axis == kFloat) continue;
    for (const Node* input : node.moved_inputs()) {
      if (ops::is_reshape(node)) {
        axes[input->id] = axis_after_reshape(node.shape(), axis, input->shape());
      } else {
        axes[input->id] = node.is(ops::kTranspose) && axis >= 0 ? node.integers("order")[axis] : axis;
      }
    }
  }
  return axes;
}

/// Empty if the convolution can have an integer kernel.
std::string_view obstacle_to_integers(const Node& conv, Destination destination) {
  if (!conv.input(1)->is_constant() || !conv.input(2)->is_constant())
    return "its weights are computed in each run";
  if (conv.input(0)->size() == 0 || conv.size() == 0) return "it is empty";
  if (!std::ranges::all_of(conv.input(1)->value->values<float>(), [](float w) { return std::isfinite(w); }))
    return "some of its weights are not finite";
  if (transforms_coordinates(conv, destination)) return "it computes coordinates or indices";
  return places_points(conv, destination) ? "it places points that a camera projects" : "";
}

/// On the way to another kernel, readers take dequantized codes. On the way to an output nothing is rounded
/// again, so they take the unrounded floats.
std::vector<bool> find_readers_of_rounded(const Graph& graph, const Structure& structure,
                                          const std::vector<Destination>& destinations) {
  std::vector<bool> before_kernel(graph.nodes().size());
  std::vector<bool> reads_rounded(graph.nodes().size());
  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    if (!before_kernel[node.id] && !structure.kernels.contains(node.id) && !is_boundary(node)) continue;
    for (const Node* input : node.inputs) before_kernel[input->id] = true;
    const bool moves_codes = structure.coded.contains(node.id) && !node.moved_inputs().empty();
    reads_rounded[node.id] = is_boundary(node) || (!moves_codes && !node.is(ops::kConv) &&
                                                   destinations[node.id] == Destination::ordinary);
  }
  return reads_rounded;
}

/// Fills in the coded values and their scales, for the structure's kernels.
void lay_out_scales(const Graph& graph, const Constraints& constraints, Structure& structure) {
  const std::vector<int64_t> wanted_axes = demand_codes(graph, structure.kernels);
  const std::vector<bool> follows_conv = find_values_after_convs(graph);
  std::vector<bool> holds_pixels(graph.nodes().size());
  ScaleSharing sharing;
  for (const Node* node : graph.nodes()) {
    if (wanted_axes[node->id] == kFloat) continue;
    if (node->moved_inputs().empty()) {
      // Past a convolution the channels are last, whatever a later reshape makes of them.
      sharing.add_rounded(*node, follows_conv[node->id] ? node->rank() - 1 : wanted_axes[node->id]);
      structure.rounded.push_back(node->id);
    } else {
      for (size_t input = 0; input < node->inputs.size(); ++input) {
        if (constraints.rescales.contains({node->id, input})) sharing.add_rescale({node->id, input});
      }
      sharing.add_moved(*node);
    }
    const std::span moved = node->moved_inputs();
    holds_pixels[node->id] =
        moved.empty()
            ? constraints.pixel_inputs.contains(node->id)
            : std::ranges::all_of(moved, [&](const Node* input) { return holds_pixels[input->id]; });
    if (constraints.one_scale_per_tensor && !holds_pixels[node->id]) sharing.make_uniform({node->id});
  }
  // A convolution folds scales into its weights, which it can do only for those along its channels.
  for (const size_t id : structure.kernels) {
    const Node& kernel = *graph.nodes()[id];
    for (const auto& [input, axis] : kernel.op->quantized_inputs)
      sharing.align(*kernel.input(input), kernel.input(input)->rank() + axis);
  }
  for (const std::vector<size_t>& values : constraints.shared) sharing.make_uniform(values);
  sharing.finish(structure);
}

// The time for rounding grows with the operands and the scores, and what int8 saves with their products.
bool has_few_tokens(const ops::AttentionPattern& attention) {
  constexpr int64_t kFewestTokens = 64;
  const Shape& scores = attention.nodes.front()->shape();
  return std::min(scores.back(), scores[scores.size() - 2]) < kFewestTokens;
}

/// Empty if the attention can be int8, and is wide enough to gain by that.
std::string_view obstacle_to_integers(const ops::AttentionPattern& attention) {
  constexpr int64_t kFewestChannels = 96;
  // Narrow values are often coordinates, as in a soft ArgMax, and need more than eight bits.
  constexpr int64_t kFewestColumns = 32;
  const Node& product = *attention.nodes.back();
  if (product.size() == 0 || attention.nodes.front()->size() == 0) return "it is empty";
  if (product.shape().back() < kFewestColumns ||
      attention.inputs[0]->shape().back() + product.shape().back() < kFewestChannels)
    return "attention with such narrow heads is faster in float";
  return attention.obstacle_to_quantizing();
}

void group_attention(const Graph& graph, const Constraints& constraints, Structure& structure) {
  for (const Node* node : graph.nodes()) {
    const std::optional attention = ops::match_attention(*node);
    if (!attention) continue;
    const std::string_view obstacle =
        has_few_tokens(*attention) && !constraints.planned_attention.contains(node->id)
            ? "attention with so few tokens is faster in float"
            : obstacle_to_integers(*attention);
    for (const size_t id : {attention->nodes.front()->id, node->id}) {
      if (obstacle.empty()) {
        structure.attention_groups[id] = structure.group_count;
      } else {
        structure.float_layers[id] = obstacle;
      }
    }
    if (obstacle.empty()) ++structure.group_count;
  }
}

}  // namespace

std::optional<ops::AttentionPattern> quantizable_attention(const Node& product) {
  std::optional attention = ops::match_attention(product);
  return attention && obstacle_to_integers(*attention).empty() ? attention : std::nullopt;
}

bool multiplies_codes(const Node& node) {
  return !node.op->quantized_inputs.empty() && obstacle_to_integers(node, Destination::ordinary).empty();
}

std::set<size_t> walk_back(const Node& start, std::vector<Node*> (*next)(const Node&),
                           std::set<size_t>* passed) {
  std::set<size_t> ends;
  // From the last node to the first, so that none is met twice.
  for (std::set<size_t> pending = {start.id}; !pending.empty();) {
    const Node& node = *start.graph->nodes()[pending.extract(*pending.rbegin()).value()];
    const std::vector<Node*> inputs = next(node);
    if (inputs.empty()) ends.insert(node.id);
    if (!inputs.empty() && passed != nullptr) passed->insert(node.id);
    for (const Node* input : inputs) pending.insert(input->id);
  }
  return ends;
}

std::set<size_t> origins_of(const Node& value) {
  return walk_back(value, [](const Node& node) {
    return std::vector<Node*>(node.moved_inputs().begin(), node.moved_inputs().end());
  });
}

const Node& before_unshared_moves(const Node& value) {
  const Node* source = &value;
  while (source->readers == 1 && source->moved_inputs().size() == 1) source = source->input(0);
  return *source;
}

std::vector<bool> find_values_after_convs(const Graph& graph) {
  std::vector<bool> is_after(graph.nodes().size());
  for (const Node* node : graph.nodes()) {
    is_after[node->id] =
        node->is(ops::kConv) || node->is(ops::kQuantizedConv) ||
        std::ranges::any_of(node->inputs, [&](const Node* input) { return is_after[input->id]; });
  }
  return is_after;
}

std::vector<int> Structure::input_scales(const Node& kernel) const {
  const Node& input = *kernel.input(0);
  return scales_along(coded.at(input.id), input, input.rank() - 1);
}

Structure plan_structure(const Graph& graph, const Constraints& constraints) {
  const std::vector<Destination> destinations = find_destinations(graph);
  Structure structure{.float_layers = constraints.float_layers};
  for (const Node* node : graph.nodes()) {
    if (node->op->quantized_inputs.empty() || structure.float_layers.contains(node->id)) continue;
    if (const std::string_view obstacle = obstacle_to_integers(*node, destinations[node->id]);
        obstacle.empty()) {
      structure.kernels.insert(node->id);
    } else {
      structure.float_layers[node->id] = obstacle;
    }
  }
  lay_out_scales(graph, constraints, structure);
  if (constraints.quantizes_attention) group_attention(graph, constraints, structure);
  structure.reads_rounded = find_readers_of_rounded(graph, structure, destinations);
  return structure;
}

}  // namespace intaglio::quantize
