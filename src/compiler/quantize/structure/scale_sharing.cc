#include "compiler/quantize/structure/scale_sharing.h"

#include <numeric>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"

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

std::vector<int> selected_entries(const Node& node, const std::vector<int>& entries) {
  std::vector<int> selected;
  if (node.is(ops::kSlice)) {
    for (int64_t i = 0; i < node.integer("count"); ++i)
      selected.push_back(entries[node.integer("start") + i * node.integer("step")]);
  } else if (node.is(ops::kGather) && node.input(1)->is_constant()) {
    for (const int64_t index : node.input(1)->value->values<int64_t>())
      selected.push_back(entries[ops::checked_index(index, std::ssize(entries))]);
  }
  return selected;
}

void ScaleSharing::add_rounded(const Node& node, int64_t axis) {
  if (axis >= 0 && (node.size() == 0 || node.type.dim(axis).length != nullptr)) axis = -1;
  const ScaleLayout& layout = layouts_[node.id] = {axis, scales_.add(axis < 0 ? 1 : node.shape()[axis])};
  for (const int scale : layout.scales) kin_.emplace_back(scale, layout.scales[0]);
}

void ScaleSharing::add_rescale(Edge edge) { rescales_[edge] = {-1, scales_.add(1)}; }

void ScaleSharing::make_uniform(const std::vector<size_t>& ids) {
  std::optional<int> first;
  for (const size_t id : ids) {
    const auto layout = layouts_.find(id);
    if (layout == layouts_.end()) continue;
    first = first.value_or(layout->second.scales[0]);
    for (const int scale : layout->second.scales) scales_.join(scale, *first);
    layout->second = {-1, {*first}};
  }
}

std::vector<int> ScaleSharing::align(const Node& node, int64_t axis) {
  return align(layouts_.at(node.id), node, axis);
}

std::vector<int> ScaleSharing::align(const ScaleLayout& layout, const Node& node, int64_t axis) {
  if (layout.axis != axis) {
    for (const int scale : layout.scales) scales_.join(scale, layout.scales[0]);
  }
  return scales_along(layout, node, axis);
}

const ScaleLayout& ScaleSharing::layout_entering(const Node& node, size_t input) const {
  const auto rescale = rescales_.find({node.id, input});
  return rescale != rescales_.end() ? rescale->second : layouts_.at(node.input(input)->id);
}

void ScaleSharing::add_moved(const Node& node) {
  const Node& input = *node.input(0);
  ScaleLayout layout = layout_entering(node, 0);
  for (size_t part = 1; part < node.moved_inputs().size(); ++part)
    kin_.emplace_back(layout_entering(node, part).scales[0], layout.scales[0]);
  if (node.size() == 0) {
    layout = {-1, {layout.scales[0]}};
  } else if (ops::is_reshape(node)) {
    layout = after_reshape(node);
  } else if (node.moved_inputs().size() > 1) {
    layout = after_joining(node);
  } else if (node.is(ops::kTranspose)) {
    if (layout.axis >= 0) layout.axis = inverse_order(node.integers("order"))[layout.axis];
  } else if (node.is(ops::kPool)) {
    layout = {node.rank() - 1, align(input, node.rank() - 1)};
  } else if (!node.is(ops::kExpand) && node.axis() == layout.axis) {
    layout.scales = selected_entries(node, layout.scales);
    if (layout.scales.empty()) layout = {-1, align(input, -1)};
  } else if (layout.axis >= 0) {
    layout.scales.resize(node.shape()[layout.axis], layout.scales[0]);  // An axis of size 1 may repeat.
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
    scales_.join(entry, scale);
  }
  return after;
}

ScaleLayout ScaleSharing::after_joining(const Node& node) {
  const Shape parts = iota(std::ssize(node.moved_inputs()));
  const ScaleLayout& leader = layout_entering(node, std::ranges::max(parts, {}, [&](int64_t part) {
                                                return layout_entering(node, part).scales.size();
                                              }));
  // Parts with one scale each can keep them, along the axis that joins them.
  ScaleLayout layout{leader.scales.size() == 1 && node.axis() == node.rank() - 1 ? node.axis() : leader.axis};
  // A scatter or an append may put an entry anywhere along its axis.
  if (!node.is(ops::kConcat) && layout.axis == node.axis()) layout.axis = -1;
  for (const int64_t part : parts) {
    const std::vector<int> scales = align(layout_entering(node, part), *node.input(part), layout.axis);
    if (layout.axis == node.axis() || layout.scales.empty()) {
      layout.scales.insert(layout.scales.end(), scales.begin(), scales.end());
    } else {
      for (size_t entry = 0; entry < scales.size(); ++entry)
        scales_.join(scales[entry], layout.scales[entry]);
    }
  }
  return layout;
}

void ScaleSharing::finish(Structure& structure) {
  DisjointSets groups = scales_;
  for (const auto& [a, b] : kin_) groups.join(a, b);
  std::map<int, int> scale_numbers;
  std::map<int, int> group_numbers;
  const auto number = [&](int scale) {
    const auto [entry, is_new] = scale_numbers.try_emplace(scales_.find(scale), scale_numbers.size());
    if (is_new)
      structure.groups.push_back(
          group_numbers.try_emplace(groups.find(scale), group_numbers.size()).first->second);
    return entry->second;
  };
  for (auto& [id, layout] : layouts_) std::ranges::transform(layout.scales, layout.scales.begin(), number);
  for (const auto& [edge, layout] : rescales_) structure.rescales[edge] = number(layout.scales[0]);
  structure.coded = std::move(layouts_);
  structure.group_count = static_cast<int>(group_numbers.size());
}

}  // namespace intaglio::quantize
