#include "compiler/ops/ops.h"
#include "exports/onnx/writer.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

/// The axis order of a reshape's result if its input is not transposed first. Nothing, unless the axes that
/// merge or split are neighbours in the stored tensor.
std::optional<Shape> order_after_reshape(const Shape& from, const Shape& order, const Shape& to) {
  // For each axis longer than 1, its place among those.
  Shape places(from.size());
  int64_t next_place = 0;
  for (const int64_t axis : inverse_order(order)) places[axis] = from[axis] > 1 ? next_place++ : -1;

  std::vector<std::pair<int64_t, int64_t>> results;
  int64_t from_size = 1;
  int64_t to_size = 1;
  int64_t previous = 0;
  int64_t next_axis = 0;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    if (from_size != to_size && places[axis] != previous + 1) return std::nullopt;
    previous = places[axis];
    for (from_size *= from[axis]; to_size < from_size; to_size *= to[next_axis++]) {
      if (to[next_axis] > 1) results.emplace_back(previous, next_axis);
    }
  }
  std::ranges::sort(results);
  Shape stored = iota(std::ssize(to));
  auto next = results.begin();
  for (int64_t& axis : stored) axis = to[axis] > 1 ? (next++)->second : axis;
  return inverse_order(stored);
}

Value write_reshape(Writer& writer, const Node& node) {
  const Node& x = *node.input(0);
  Shape before = writer.order_of(node.inputs);
  std::optional<Shape> after = order_after_reshape(x.shape(), before, node.shape());
  if (!after) std::tie(before, after) = std::pair(iota(x.rank()), iota(node.rank()));
  return {writer.draft.reshape(writer.read(x, before), stored_shape(x, before), stored_shape(node, *after)),
          *after};
}

/// Expands one axis at a time, which is all that some chips support.
Value write_expand(Writer& writer, const Node& node) {
  const Shape order = writer.order_of(node.inputs);
  std::string tensor = writer.read(*node.input(0), order);
  Shape shape = stored_shape(*node.input(0), order);
  for (int64_t axis = 0; axis < node.rank(); ++axis) {
    if (std::exchange(shape[order[axis]], node.shape()[axis]) != node.shape()[axis])
      tensor = writer.draft.add("Expand", {tensor, writer.draft.list(shape)});
  }
  return {tensor, order};
}

}  // namespace

std::optional<Value> write_layout(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  if (node.is(ops::kReshape)) return write_reshape(writer, node);
  if (node.is(ops::kExpand)) return write_expand(writer, node);
  if (node.is(ops::kTranspose)) {
    Value value = writer.value(*node.input(0));
    value.order = permuted(value.order, node.integers("order"));
    return value;
  }
  if (!node.is(ops::kSlice) && !node.is(ops::kConcat)) return std::nullopt;
  const Shape order = writer.order_of(node.inputs);
  std::vector<std::string> inputs;
  for (const Node* input : node.inputs) inputs.push_back(writer.read(*input, order));
  const int64_t axis = order[node.axis()];
  if (node.is(ops::kConcat)) return Value{draft.add("Concat", inputs, {{"axis", axis}}), order};
  const int64_t start = node.integer("start");
  const int64_t step = node.integer("step");
  for (const int64_t number : {start, start + (node.integer("count") - 1) * step + 1, axis, step})
    inputs.push_back(draft.list({number}));
  return Value{draft.add("Slice", inputs), order};
}

}  // namespace intaglio::exports
