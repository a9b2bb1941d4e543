#include "compiler/autodiff/gradient_sum.h"

#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;
using Selection = GradientSum::Selection;

/// The entries that a slice or a constant gather picks along its axis. Empty for any other node.
Shape fixed_entries(const Node& reader) {
  Shape entries;
  if (reader.is(kSlice)) {
    const int64_t start = reader.integer("start");
    const int64_t step = reader.integer("step");
    for (int64_t i = 0; i < reader.integer("count"); ++i) entries.push_back(start + i * step);
  } else if (reader.is(kGather) && reader.input(1)->is_constant()) {
    const Dim dim = reader.input(0)->type.dim(reader.axis());
    for (const int64_t index : reader.input(1)->value->values<int64_t>()) {
      if (dim.length != nullptr || index < -dim.size || index >= dim.size) return {};
      entries.push_back(index < 0 ? index + dim.size : index);
    }
  }
  return entries;
}

/// The table that inverts a selection pads every entry to the count of the most repeated, so it can be vast.
bool has_small_inverse(const Shape& entries, int64_t size) {
  constexpr int64_t kMostGrowth = 64;
  Shape counts(size);
  for (const int64_t entry : entries) ++counts[entry];
  return std::ranges::max(counts) * size <= kMostGrowth * (size + std::ssize(entries));
}

bool is_range(const Selection& selection) {
  const auto jumps = [](int64_t a, int64_t b) { return b != a + 1; };
  return std::ranges::adjacent_find(selection.entries, jumps) == selection.entries.end();
}

/// Ranges that do not overlap are joined, so each is computed straight into its place.
Node* sum_of_ranges(std::vector<Selection> ranges, int64_t axis, int64_t size) {
  std::ranges::sort(ranges, {}, [](const Selection& range) { return range.entries.front(); });
  Node* sum = nullptr;
  while (!ranges.empty()) {
    std::vector<Node*> parts;
    std::vector<Selection> overlapping;
    int64_t end = 0;
    for (Selection& range : ranges) {
      if (range.entries.front() < end) {
        overlapping.push_back(std::move(range));
      } else {
        parts.push_back(padded(range.gradient, axis, range.entries.front() - end, 0));
        end = range.entries.back() + 1;
      }
    }
    accumulate(sum, padded(concat(parts, axis), axis, 0, size - end));
    ranges = std::move(overlapping);
  }
  return sum;
}

Node* sum_of_selections(const std::vector<Selection>& selections, int64_t axis, int64_t size) {
  if (std::ranges::all_of(selections, is_range)) return sum_of_ranges(selections, axis, size);

  std::vector<Node*> parts;
  std::vector<Link> links;
  for (const Selection& selection : selections) {
    parts.push_back(selection.gradient);
    for (const int64_t entry : selection.entries) links.push_back({std::ssize(links), entry});
  }
  Node* joined = concat(parts, axis);

  // If no entry repeats, one gather inverts the selections. Unpicked entries read a zero after the end.
  const int64_t unpicked = std::ssize(links);
  Shape sources(size, unpicked);
  for (const Link& link : links) {
    if (std::exchange(sources[link.to], link.from) != unpicked) return linked(joined, axis, size, links);
  }
  return gather(padded(joined, axis, 0, std::ssize(links) < size ? 1 : 0), axis, sources);
}

}  // namespace

bool GradientSum::add_selection(const Node& reader, Node* gradient) {
  Shape entries = fixed_entries(reader);
  if (entries.empty() || !has_small_inverse(entries, reader.input(0)->shape()[reader.axis()])) return false;
  selections_[reader.axis()].push_back({std::move(entries), gradient});
  return true;
}

Node* GradientSum::total(const Type& type) const {
  Node* sum = nullptr;
  for (Node* term : terms_) accumulate(sum, term);
  for (const auto& [axis, selections] : selections_)
    accumulate(sum, sum_of_selections(selections, axis, type.shape()[axis]));
  return sum;
}

}  // namespace intaglio::autodiff
