#include "quantize/structure.h"

#include <cmath>

#include "ops/ops.h"
#include "quantize/scale_sharing.h"

namespace intaglio::quantize {
namespace {

constexpr int64_t kFloat = -2;

/// For each node id, `kFloat`, or else the axis that the value's readers would like scales along.
std::vector<int64_t> demand_codes(const Graph& graph, const std::set<size_t>& kernels) {
  std::vector<int64_t> axes(graph.nodes().size(), kFloat);
  for (auto place = graph.nodes().rbegin(); place != graph.nodes().rend(); ++place) {
    const Node& node = **place;
    if (kernels.contains(node.id)) axes[node.input(0)->id] = node.input(0)->rank() - 1;
    const int64_t axis = axes[node.id];
    if (axis == kFloat) continue;
    for (const Node* input : moved_inputs(node)) {
      if (node.is(ops::kReshape) || node.is(ops::kRegroup)) {
        axes[input->id] = axis_after_reshape(node.shape(), axis, input->shape());
      } else {
        axes[input->id] = node.is(ops::kTranspose) && axis >= 0 ? node.integers("order")[axis] : axis;
      }
    }
  }
  return axes;
}

}  // namespace

bool multiplies_codes(const Node& node) {
  const auto is_finite_constant = [](const Node* input) {
    return input->is_constant() &&
           std::ranges::all_of(input->value->values<float>(), [](float v) { return std::isfinite(v); });
  };
  return node.is(ops::kConv) && node.input(0)->size() > 0 && node.size() > 0 &&
         is_finite_constant(node.input(1)) && node.input(2)->is_constant();
}

std::span<Node* const> moved_inputs(const Node& node) {
  if (node.is(ops::kConcat) || node.is(ops::kAppend)) return ops::parts_of(node);
  // Rounding keeps the order of values, so a maximum of codes is the code of the maximum.
  const auto only_picks = [&] {
    const int64_t reduction = node.integer("reduction");
    return reduction != static_cast<int64_t>(Reduction::sum) &&
           reduction != static_cast<int64_t>(Reduction::product);
  };
  if (node.is(ops::kScatter) && only_picks()) return std::span(node.inputs).first(2);
  const std::array moving = {&ops::kReshape, &ops::kTranspose,      &ops::kSlice, &ops::kExpand,
                             &ops::kGather,  &ops::kGatherElements, &ops::kLimit, &ops::kConform,
                             &ops::kUnlimit, &ops::kRegroup};
  return std::span(node.inputs)
      .first((node.is(ops::kPool) && only_picks()) || std::ranges::count(moving, node.op) > 0 ? 1 : 0);
}

Structure plan_structure(const Graph& graph, const std::set<size_t>& left_in_float) {
  std::set<size_t> kernels;
  for (const Node* node : graph.nodes()) {
    if (!left_in_float.contains(node->id) && multiplies_codes(*node)) kernels.insert(node->id);
  }
  const std::vector<int64_t> wanted_axes = demand_codes(graph, kernels);
  std::vector<bool> follows_conv(graph.nodes().size());
  ScaleSharing sharing;
  std::vector<size_t> rounded;
  for (const Node* node : graph.nodes()) {
    follows_conv[node->id] =
        node->is(ops::kConv) ||
        std::ranges::any_of(node->inputs, [&](const Node* input) { return follows_conv[input->id]; });
    if (wanted_axes[node->id] == kFloat) continue;
    if (moved_inputs(*node).empty()) {
      // Past a convolution the channels are last, whatever a later reshape makes of them.
      sharing.add_rounded(*node, follows_conv[node->id] ? node->rank() - 1 : wanted_axes[node->id]);
      rounded.push_back(node->id);
    } else {
      sharing.add_moved(*node);
    }
  }
  // A convolution folds scales into its weights, which it can do only for those along its channels.
  for (const Node* node : graph.nodes()) {
    if (kernels.contains(node->id)) sharing.align(*node->input(0), node->input(0)->rank() - 1);
  }
  Structure structure = sharing.finish();
  structure.rounded = std::move(rounded);
  structure.kernels = std::move(kernels);
  return structure;
}

}  // namespace intaglio::quantize
