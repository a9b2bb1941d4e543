#include "quantize/scale_sharing.h"

#include <numeric>

#include "ops/indexing.h"
#include "ops/ops.h"

namespace intaglio::quantize {

int64_t axis_after_reshape(const Shape& from, int64_t axis, const Shape& to) {
  if (axis < 0 || from[axis] == 1) return -1;
  const int64_t inner = split_at(from, axis).inner;
  for (int64_t candidate = 0; candidate < std::ssize(to); ++candidate) {
    const AxisSplit split = split_at(to, candidate);
    if (split.inner <= inner && inner < split.inner * split.size) return candidate;
  }
  return -1;
}

std::vector<int> scales_along(const ScaleLayout& layout, const Node& node, int64_t axis) {
  if (layout.axis == axis) return layout.scales;
  return std::vector(axis < 0 ? 1 : node.shape()[axis], layout.scales[0]);
}

int ScaleSharing::find(int scale) {
  while (parents_[scale] != scale) scale = parents_[scale] = parents_[parents_[scale]];
  return scale;
}

void ScaleSharing::add_rounded(const Node& node, int64_t axis) {
  if (axis >= 0 && (node.size() == 0 || node.type.dim(axis).length != nullptr)) axis = -1;
  ScaleLayout layout{axis, std::vector<int>(axis < 0 ? 1 : node.shape()[axis])};
  std::iota(layout.scales.begin(), layout.scales.end(), static_cast<int>(parents_.size()));
  parents_.insert(parents_.end(), layout.scales.begin(), layout.scales.end());
  layouts_[node.id] = std::move(layout);
}

std::vector<int> ScaleSharing::align(const Node& node, int64_t axis) {
  const ScaleLayout& layout = layouts_.at(node.id);
  if (layout.axis != axis) {
    for (const int scale : layout.scales) join(scale, layout.scales[0]);
  }
  return scales_along(layout, node, axis);
}

void ScaleSharing::add_moved(const Node& node) {
  const Node& input = *node.input(0);
  ScaleLayout layout = layouts_.at(input.id);
  if (node.size() == 0) {
    layout = {-1, {layout.scales[0]}};
  } else if (node.is(ops::kReshape) || node.is(ops::kRegroup)) {
    layout = after_reshape(node);
  } else if (moved_inputs(node).size() > 1) {
    layout = after_joining(node);
  } else if (node.is(ops::kTranspose)) {
    if (layout.axis >= 0) layout.axis = inverse_order(node.integers("order"))[layout.axis];
  } else if (node.is(ops::kPool)) {
    layout = {node.rank() - 1, align(input, node.rank() - 1)};
  } else if (!node.is(ops::kExpand) && node.axis() == layout.axis) {
    layout = after_selection(node);
  } else if (layout.axis >= 0) {
    layout.scales.resize(node.shape()[layout.axis], layout.scales[0]);  // an axis of size 1 may repeat
  }
  layouts_[node.id] = std::move(layout);
  // Along a bounded axis an entry has no fixed place.
  if (const int64_t axis = layouts_[node.id].axis; axis >= 0 && node.type.dim(axis).length != nullptr)
    layouts_[node.id] = {-1, align(node, -1)};
}

ScaleLayout ScaleSharing::after_reshape(const Node& node) {
  const Node& input = *node.input(0);
  const ScaleLayout& before = layouts_.at(input.id);
  const int64_t axis = axis_after_reshape(input.shape(), before.axis, node.shape());
  if (axis < 0) return {-1, align(input, -1)};

  // Both patterns repeat, so one common period shows every pair of entries that meet.
  const AxisSplit from = split_at(input.shape(), before.axis);
  const AxisSplit to = split_at(node.shape(), axis);
  const int64_t period = std::lcm(from.size * from.inner, to.size * to.inner);
  ScaleLayout after{axis, std::vector(to.size, -1)};
  for (int64_t element = 0; element < period; element += std::gcd(from.inner, to.inner)) {
    const int scale = before.scales[element / from.inner % from.size];
    int& entry = after.scales[element / to.inner % to.size];
    if (entry < 0) entry = scale;
    join(entry, scale);
  }
  return after;
}

ScaleLayout ScaleSharing::after_joining(const Node& node) {
  const Node* finest = std::ranges::max(
      moved_inputs(node), {}, [&](const Node* part) { return layouts_.at(part->id).scales.size(); });
  const ScaleLayout& leader = layouts_.at(finest->id);
  // Parts with one scale each can keep them, along the axis that joins them.
  ScaleLayout layout{leader.scales.size() == 1 && node.axis() == node.rank() - 1 ? node.axis() : leader.axis};
  // A scatter or an append may put an entry anywhere along its axis.
  if (!node.is(ops::kConcat) && layout.axis == node.axis()) layout.axis = -1;
  for (const Node* part : moved_inputs(node)) {
    const std::vector<int> scales = align(*part, layout.axis);
    if (layout.axis == node.axis() || layout.scales.empty()) {
      layout.scales.insert(layout.scales.end(), scales.begin(), scales.end());
    } else {
      for (size_t entry = 0; entry < scales.size(); ++entry) join(scales[entry], layout.scales[entry]);
    }
  }
  return layout;
}

/// A slice, gather or limit along the axis of the scales.
ScaleLayout ScaleSharing::after_selection(const Node& node) {
  const Node& input = *node.input(0);
  const std::vector<int>& scales = layouts_.at(input.id).scales;
  ScaleLayout layout{node.axis()};
  if (node.is(ops::kSlice)) {
    for (int64_t i = 0; i < node.integer("count"); ++i)
      layout.scales.push_back(scales[node.integer("start") + i * node.integer("step")]);
  } else if (node.is(ops::kGather) && node.input(1)->is_constant()) {
    for (const int64_t index : node.input(1)->value->values<int64_t>()) {
      layout.scales.push_back(scales[ops::checked_index(index, std::ssize(scales))]);
    }
  } else {
    layout = {-1, align(input, -1)};
  }
  return layout;
}

Structure ScaleSharing::finish() {
  std::map<int, int> numbers;
  for (auto& [id, layout] : layouts_) {
    for (int& scale : layout.scales) scale = numbers.try_emplace(find(scale), numbers.size()).first->second;
  }
  return {.coded = std::move(layouts_), .scale_count = static_cast<int>(numbers.size())};
}

}  // namespace intaglio::quantize
