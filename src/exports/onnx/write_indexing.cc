// Gathers, scatters and selections.
#include <numeric>

#include "compiler/ops/ops.h"
#include "exports/onnx/writer.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

Value write_gather(Writer& writer, const Node& node) {
  const Node& data = *node.input(0);
  const Shape order = writer.order_of(node.input(0));
  const std::string indices = writer.read_indices(*node.input(1), {0}, data.shape()[node.axis()]);
  return {writer.draft.add("Gather", {writer.read(data, order), indices}, {{"axis", order[node.axis()]}}),
          order};
}

Value write_gather_elements(Writer& writer, const Node& node) {
  const Node& data = *node.input(0);
  const Shape order = writer.order_of(node.inputs);
  const int64_t axis = order[node.axis()];
  std::string tensor = writer.read(data, order);
  Shape shape = stored_shape(node, order);
  shape[axis] = data.shape()[node.axis()];
  if (shape != stored_shape(data, order))
    tensor = writer.draft.add("Expand", {tensor, writer.draft.list(shape)});
  return {
      writer.draft.add("GatherElements", {tensor, writer.read_indices(*node.input(1), order, shape[axis])},
                       {{"axis", axis}}),
      order};
}

Value write_scatter(Writer& writer, const Node& node) {
  const Shape order = writer.order_of(node.inputs);
  OnnxAttributes attributes = {{"axis", order[node.axis()]}};
  if (node.integer("reduction") >= 0)
    attributes["reduction"] = text(std::array{"add", "mul", "min", "max"}.at(node.integer("reduction")));
  return {writer.draft.add("ScatterElements",
                           {writer.read(*node.input(0), order),
                            writer.read_indices(*node.input(2), order, node.shape()[node.axis()]),
                            writer.read(*node.input(1), order)},
                           attributes),
          order};
}

/// An interpolation that no Resize expresses: one gather for each tap.
Value write_resample(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  const Shape order = writer.order_of(node.input(0));
  Graph scratch;
  Node* indices = scratch.add_constant(node.input(1)->value);
  Node* weights = scratch.add_constant(node.input(2)->value);
  Shape along_axis(node.rank(), 1);
  along_axis[order[node.axis()]] = indices->shape()[0];
  std::string sum;
  for (int64_t tap = 0; tap < indices->shape()[1]; ++tap) {
    const std::string places =
        draft.constant(*ops::cast(ops::squeeze(ops::slice(indices, 1, tap, 1), 1), DType::i32)->value);
    const std::string picked =
        draft.add("Gather", {writer.read(*node.input(0), order), places}, {{"axis", order[node.axis()]}});
    const std::string term = draft.add(
        "Mul", {picked, draft.constant(*ops::reshape(ops::slice(weights, 1, tap, 1), along_axis)->value)});
    sum = tap == 0 ? term : draft.add("Add", {sum, term});
  }
  return {sum, order};
}

Value write_wrap_indices(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  const Shape order = writer.order_of(node.input(0));
  const std::string indices = writer.read(*node.input(0), order);
  const std::string is_negative = draft.add("Less", {indices, draft.scalar(DType::i64, 0)});
  return {
      draft.add("Where", {is_negative, draft.add("Add", {indices, writer.read(*node.input(1))}), indices}),
      order};
}

Value write_top_indices(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  const Shape order = writer.order_of(node.inputs);
  const DType dtype = node.input(0)->dtype();
  const std::string x =
      draft.cast(writer.read(*node.input(0), order), dtype, dtype == DType::f32 ? dtype : DType::i64);
  const int64_t axis = order[node.axis()];
  if (node.integer("count") == 1 && dtype == DType::f32)
    return {draft.add(node.integer("largest") != 0 ? "ArgMax" : "ArgMin", {x}, {{"axis", axis}}), order};
  return {draft.add("TopK", {x, draft.list({node.integer("count")})},
                    {{"axis", axis}, {"largest", node.integer("largest")}}, 2),
          order};
}

/// TopK gives a fixed shape, which NonZero would not. The keys of true entries differ, so ties do not matter.
Value write_true_positions(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  if (node.size() > 1 << 24) refuse_export(node, "it filters more than 2^24 entries");
  std::vector<float> ranks(node.size());
  std::iota(ranks.rbegin(), ranks.rend(), 1.0F);
  const std::string mask = draft.cast(writer.read(*node.input(0)), DType::boolean, DType::f32);
  const std::string keys = draft.add("Mul", {mask, draft.constant(Tensor(node.shape(), ranks))});
  const std::string positions =
      draft.add("TopK", {keys, draft.list(node.shape())}, {{"axis", int64_t{0}}}, 2);
  writer.filters.insert(draft.producer(positions)->name);
  return {positions, {0}};
}

Value write_suppress(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  std::vector<std::string> inputs;
  for (const Node* input : node.inputs)
    inputs.push_back(input->rank() > 0 ? writer.read(*input) : draft.reshape(writer.read(*input), {}, {1}));
  const std::string rows =
      draft.add("NonMaxSuppression", inputs, {{"center_point_box", node.integer("centered")}});
  const std::string filler = draft.add("Expand", {draft.scalar(DType::i64, -1), draft.list(node.shape())});
  const std::string longer = draft.add("Concat", {rows, filler}, {{"axis", int64_t{0}}});
  const std::string cut =
      draft.add("Slice", {longer, draft.list({0}), draft.list({node.shape()[0]}), draft.list({0})});
  return {draft.add("Reshape", {cut, draft.list(node.shape())}), {0, 1}};
}

}  // namespace

std::optional<Value> write_indexing(Writer& writer, const Node& node) {
  if (node.is(ops::kGather)) return write_gather(writer, node);
  if (node.is(ops::kGatherElements)) return write_gather_elements(writer, node);
  if (node.is(ops::kScatter)) return write_scatter(writer, node);
  if (node.is(ops::kResample)) return write_resample(writer, node);
  if (node.is(ops::kWrapIndices)) return write_wrap_indices(writer, node);
  if (node.is(ops::kTopIndices)) return write_top_indices(writer, node);
  if (node.is(ops::kTruePositions)) return write_true_positions(writer, node);
  if (node.is(ops::kSuppress)) return write_suppress(writer, node);
  return std::nullopt;
}

}  // namespace intaglio::exports
