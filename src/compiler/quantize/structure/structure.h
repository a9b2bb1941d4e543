// The structural stage of the planner: where values are rounded, and which channels must share a scale. It
// needs no statistics.
//
// Scales and zero points are per channel at no cost: a producer multiplies each channel by its own factor
// anyway, and a consumer folds its input's scales into its weights and the zero points into its bias.
#pragma once

#include <set>

#include "compiler/ir/graph.h"
#include "compiler/ops/attention.h"

namespace intaglio::quantize {

/// One input of one node.
struct Edge {
  size_t node;
  size_t input;

  auto operator<=>(const Edge&) const = default;
};

/// What users and targets ask of the structure. Numbers are node ids, and strings are reasons.
struct Constraints {
  bool one_scale_per_tensor = false;
  /// Whether attention may round its own operands, which only our runtime does.
  bool quantizes_attention = false;
  /// Attention that a plan has in int8. It stays so with few tokens, so that every size gives the same bytes.
  std::set<size_t> planned_attention;
  /// Inputs that keep per-channel scales despite `one_scale_per_tensor`, as their codes are a camera's bytes.
  std::set<size_t> pixel_inputs;
  /// Nodes that get no integer kernel.
  std::map<size_t, std::string> float_layers;
  /// Kernels that take `Rung::wide_weights`, if their precision has any.
  std::set<size_t> wide_weights;
  /// The values of each list have one scale between them.
  std::vector<std::vector<size_t>> shared;
  /// Inputs of concatenations that keep their own scales, and are rescaled on their way in.
  std::map<Edge, std::string> rescales;
};

/// Which scale each entry of one axis of a value has.
struct ScaleLayout {
  /// -1 where the whole value has one scale.
  int64_t axis = -1;
  /// For each entry, the number of its scale. Entries with the same number share a scale.
  std::vector<int> scales;

  [[nodiscard]] bool is_uniform() const {
    return std::ranges::count(scales, scales[0]) == std::ssize(scales);
  }
  /// The shape with an element for each entry, or just one if they are alike, that broadcasts over the value.
  [[nodiscard]] Shape broadcast_shape(int64_t rank) const {
    Shape shape(rank, 1);
    if (!is_uniform()) shape[axis] = std::ssize(scales);
    return shape;
  }
};

struct Structure {
  /// By node id, for the values that are held as codes.
  std::map<size_t, ScaleLayout> coded;
  /// The ids of the coded values that are computed in float and then rounded. The rest only move codes.
  std::vector<size_t> rounded;
  /// The scale that each rescaled input is brought to.
  std::map<Edge, int> rescales;
  /// The group of each scale. Values that exchange codes or share a scale form a group, with one precision.
  std::vector<int> groups;
  int group_count = 0;

  /// The ids of the nodes that can run on an integer kernel, which reads their first input as codes.
  std::set<size_t> kernels;
  /// By the id of either of its products, the group of each attention that can be int8. It finds its scales
  /// in each run, so its group has none, and is either int8 or float.
  std::map<size_t, int> attention_groups;
  /// Why each of the other convolutions, and each other attention, stays in float.
  std::map<size_t, std::string> float_layers;
  /// By node id: whether the node reads dequantized codes, so that its inputs' floats need not be stored.
  std::vector<bool> reads_rounded;

  [[nodiscard]] size_t scale_count() const { return groups.size(); }
  [[nodiscard]] int group_of(const Node& value) const { return groups[coded.at(value.id).scales[0]]; }
  [[nodiscard]] bool is_attention(int group) const {
    return std::ranges::any_of(attention_groups, [&](const auto& entry) { return entry.second == group; });
  }
  /// The number of the scale of each channel that a kernel reads.
  [[nodiscard]] std::vector<int> input_scales(const Node& kernel) const;
};

/// A value is held as codes if an integer kernel or a boundary reads it, directly or through ops that only
/// move elements. It is rounded once, where it is computed, so no Concat, Split or shuffle ever needs a
/// rescale. All else stays in float, and outputs leave the accumulator unrounded.
Structure plan_structure(const Graph& graph, const Constraints& constraints = {});

/// Whether there is an integer kernel for the node.
bool multiplies_codes(const Node& node);

/// The attention that ends in this node, if it can be int8 and is wide enough to gain by that.
std::optional<ops::AttentionPattern> quantizable_attention(const Node& product);

/// Walks back from `start`, going on to `next(node)` from each node. Returns the ids of the nodes at which
/// the walk ends, and adds those of the others to `passed`.
std::set<size_t> walk_back(const Node& start, std::vector<Node*> (*next)(const Node&),
                           std::set<size_t>* passed = nullptr);

/// The ids of the values whose elements are moved into this one, or its own id if it is computed.
std::set<size_t> origins_of(const Node& value);

/// Goes back through moves of one input, as long as their results have just one reader.
const Node& before_unshared_moves(const Node& value);

/// By node id: whether the value is, or is computed from, the result of a convolution.
std::vector<bool> find_values_after_convs(const Graph& graph);

}  // namespace intaglio::quantize
