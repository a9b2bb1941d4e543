#pragma once

#include "compiler/quantize/structure/structure.h"
#include "support/disjoint_sets.h"

namespace intaglio::quantize {

/// Follows each channel's scale through the ops that move codes. Where two channels end up in one place,
/// their scales are joined by union-find. So scales are exactly as uniform as the graph needs them to be.
class ScaleSharing {
 public:
  /// Gives each entry of `axis` a scale of its own.
  void add_rounded(const Node& node, int64_t axis);
  /// Gives one input of a concatenation a new scale. Call it before `add_moved` for that node.
  void add_rescale(Edge edge);
  void add_moved(const Node& node);

  /// Gives these values one scale between them. Values that are not coded are ignored.
  void make_uniform(const std::vector<size_t>& ids);

  /// The scale of each entry of `axis`. If the value's scales lie along another axis, they are all joined.
  std::vector<int> align(const Node& node, int64_t axis);

  /// Numbers the scales and their groups.
  void finish(Structure& structure);

 private:
  std::vector<int> align(const ScaleLayout& layout, const Node& node, int64_t axis);
  [[nodiscard]] const ScaleLayout& layout_entering(const Node& node, size_t input) const;

  ScaleLayout after_reshape(const Node& node);
  ScaleLayout after_joining(const Node& node);

  DisjointSets scales_;
  std::map<size_t, ScaleLayout> layouts_;
  std::map<Edge, ScaleLayout> rescales_;
  /// Pairs of scales that must have one precision.
  std::vector<std::pair<int, int>> kin_;
};

/// The axis of `to` that holds the innermost part of axis `axis` of `from`, or -1.
int64_t axis_after_reshape(const Shape& from, int64_t axis, const Shape& to);

/// The scale of each entry of `axis`, for a layout that `align` has seen with that axis.
std::vector<int> scales_along(const ScaleLayout& layout, const Node& node, int64_t axis);

/// What a slice or a gather by constant indices keeps of `entries` along its axis. Empty for other nodes.
std::vector<int> selected_entries(const Node& node, const std::vector<int>& entries);

}  // namespace intaglio::quantize
