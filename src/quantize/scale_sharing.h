#pragma once

#include "quantize/structure.h"

namespace intaglio::quantize {

/// Follows each channel's scale through the ops that move codes. Where two channels end up in one place,
/// their scales are joined by union-find. So scales are exactly as uniform as the graph needs them to be.
class ScaleSharing {
 public:
  /// Gives each entry of `axis` a scale of its own.
  void add_rounded(const Node& node, int64_t axis);
  void add_moved(const Node& node);

  /// The scale of each entry of `axis`. If the value's scales lie along another axis, they are all joined.
  std::vector<int> align(const Node& node, int64_t axis);

  [[nodiscard]] Structure finish();

 private:
  int find(int scale);
  void join(int a, int b) { parents_[find(a)] = find(b); }

  ScaleLayout after_reshape(const Node& node);
  ScaleLayout after_joining(const Node& node);
  ScaleLayout after_selection(const Node& node);

  std::vector<int> parents_;
  std::map<size_t, ScaleLayout> layouts_;
};

/// The axis of `to` that holds the innermost part of axis `axis` of `from`, or -1.
int64_t axis_after_reshape(const Shape& from, int64_t axis, const Shape& to);

/// The scale of each entry of `axis`, for a layout that `align` has seen with that axis.
std::vector<int> scales_along(const ScaleLayout& layout, const Node& node, int64_t axis);

}  // namespace intaglio::quantize
