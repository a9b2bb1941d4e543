// Import decomposes some operators that an accelerator runs only whole. These functions put them together
// again. The nodes that were already written for their parts are then unused, and `Draft::finish` drops them.
#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "exports/onnx/writer.h"
#include "frontends/onnx/importers/interpolation.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

/// Every chip has convolutions of this size.
constexpr int64_t kLargestKernel = 7;
/// A chip that has a pool of this size also has such a convolution.
constexpr int64_t kLargestPoolKernel = 31;

std::optional<Value> write_mean(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  Node* x = node.input(0);
  Shape axes;
  for (; ops::is_reduction(*x, ops::kReduce, Reduction::sum); x = x->input(0)) axes.push_back(x->axis());
  if (axes.empty() || node.input(1)->uniform_value() != x->size() / node.size()) return std::nullopt;
  const Shape order = writer.order_of(x);
  axes = permuted(order, axes);
  std::ranges::sort(axes);
  const std::string tensor = writer.read(*x, order);
  if (node.rank() == 4 && axes == Shape{2, 3}) {
    if (!writer.avoids_average_pools) return Value{draft.add("GlobalAveragePool", {tensor}), order};
    const Shape image = stored_shape(*x, order);
    if (const Shape kernel = {image[2], image[3]}; std::ranges::max(kernel) <= kLargestKernel) {
      const float weight = 1 / static_cast<float>(element_count(kernel));
      return Value{write_window_sums(draft, tensor, image[1], weight, {{"kernel_shape", kernel}}), order};
    }
  }
  return Value{draft.opset() >= 18 ? draft.add("ReduceMean", {tensor, draft.list(axes)})
                                   : draft.add("ReduceMean", {tensor}, {{"axes", axes}}),
               order};
}

/// A convolution, and a product that makes up for the padding if that is not counted.
Value write_window_means(Writer& writer, const Node& node, bool counts_padding) {
  const Node& pool = *node.input(0);
  const auto area = static_cast<float>(element_count(ops::Window::of(pool).kernel));
  const Shape order = channels_first_order(4);
  const std::string means = write_window_sums(writer.draft, writer.read(*pool.input(0), order),
                                              pool.shape().back(), 1 / area, window_attributes(pool));
  if (counts_padding) return {means, order};
  Tensor factors = writer.draft.graph().initializers.at(writer.read(*node.input(1), order)).value;
  for (float& count : factors.values<float>()) count = area / count;
  return {writer.draft.add("Mul", {means, writer.draft.constant(std::move(factors))}), order};
}

/// Matches if the divisors either count the padding, or are exactly what leaving it out gives.
std::optional<Value> write_average_pool(Writer& writer, const Node& node) {
  const Node& pool = *node.input(0);
  const ops::Window window = ops::Window::of(pool);
  OnnxAttributes attributes = window_attributes(pool);
  if (attributes.contains("dilations")) return std::nullopt;
  const bool counts_padding = node.input(1)->uniform_value() == element_count(window.kernel);
  // Such a compiler also counts the padding, whatever it is told.
  if (writer.avoids_average_pools && node.rank() == 4 &&
      (!counts_padding || std::ranges::max(window.kernel) <= kLargestPoolKernel))
    return write_window_means(writer, node, counts_padding);
  if (!counts_padding) {
    Graph scratch;
    Shape image = pool.input(0)->shape();
    image.front() = image.back() = 1;
    const Node* taps = ops::pool(ops::filled(scratch, DType::f32, image, 1), Reduction::sum, window);
    if (*taps->value != *node.input(1)->value) return std::nullopt;
  }
  attributes["count_include_pad"] = int64_t{counts_padding};
  return Value{writer.draft.add("AveragePool", {writer.read_channels_first(*pool.input(0))}, attributes),
               channels_first_order(node.rank())};
}

/// Whether importing a Resize along the node's axis would give this very node.
bool resizes_as(const Node& node, const onnx::Interpolation& interpolation) {
  if ((!node.is(ops::kGather) && !node.is(ops::kResample)) || !node.input(1)->is_constant()) return false;
  const int64_t from = node.input(0)->shape()[node.axis()];
  const int64_t to = node.shape()[node.axis()];
  Graph scratch;
  const Node& twin = *onnx::interpolate(scratch.add_input("x", {DType::f32, {from}}), interpolation,
                                        {0, from, to, static_cast<float>(to) / static_cast<float>(from)});
  return twin.op == node.op &&
         std::equal(twin.inputs.begin() + 1, twin.inputs.end(), node.inputs.begin() + 1,
                    [](const Node* a, const Node* b) { return *a->value == *b->value; });
}

std::optional<Value> write_resize(Writer& writer, const Node& node) {
  constexpr auto kUsual =
      std::to_array<onnx::Interpolation>({{"nearest", "asymmetric", "floor"},
                                          {"nearest", "half_pixel", "round_prefer_floor"},
                                          {"nearest", "half_pixel", "round_prefer_ceil"},
                                          {"nearest", "align_corners", "round_prefer_floor"},
                                          {"linear", "half_pixel", "floor"},
                                          {"linear", "align_corners", "floor"},
                                          {"linear", "asymmetric", "floor"}});
  if (node.rank() != 4 || node.dtype() != DType::f32) return std::nullopt;
  Node* x = node.input(0);
  const Shape order = writer.order_of(x);
  const auto* found =
      std::ranges::find_if(kUsual, [&](const onnx::Interpolation& usual) { return resizes_as(node, usual); });
  if (found == kUsual.end() || order[node.axis()] < 2) return std::nullopt;
  if (const Node& before = *unmarked(x);
      resizes_as(before, *found) && order[before.axis()] == 5 - order[node.axis()])
    x = before.input(0);

  Draft& draft = writer.draft;
  const std::string absent = draft.opset() >= 13 ? "" : draft.constant(Tensor());
  return Value{
      draft.add("Resize", {writer.read(*x, order), absent, absent, draft.list(stored_shape(node, order))},
                {{"mode", text(found->mode)},
                 {"coordinate_transformation_mode", text(found->coordinates)},
                 {"nearest_mode", text(found->rounding)}}),
      order};
}

/// Sends the number of each element through the moves, and compares where they land.
bool moves_depth_to_space(std::span<const Node* const> moves, const Shape& image, int64_t block) {
  Graph scratch;
  Node* numbers = scratch.add_constant(Tensor(image, iota(element_count(image))));
  Node* moved = numbers;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move)
    moved = scratch.add(*(*move)->op, {moved}, (*move)->attributes);
  return *moved->value == *onnx::depth_to_space(numbers, {block, block})->value;
}

std::optional<Value> write_depth_to_space(Writer& writer, const Node& node) {
  if (node.rank() != 4) return std::nullopt;
  std::vector<const Node*> moves;
  for (const Node* x = &node; x->is(ops::kReshape) || x->is(ops::kTranspose); x = unmarked(x->input(0))) {
    moves.push_back(x);
    const Shape& image = x->input(0)->shape();
    const int64_t block = image.size() == 4 ? node.shape()[1] / image[1] : 0;
    if (block < 2 || image[3] % (block * block) != 0 ||
        node.shape() != Shape{image[0], image[1] * block, image[2] * block, image[3] / block / block})
      continue;
    if (moves_depth_to_space(moves, image, block))
      return Value{writer.draft.add("DepthToSpace", {writer.read_channels_first(*x->input(0))},
                                    {{"blocksize", block}}),
                   channels_first_order(4)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Value> write_raised(Writer& writer, const Node& node) {
  if (node.is(ops::kGather) || node.is(ops::kResample)) return write_resize(writer, node);
  if (node.is(ops::kReshape) || node.is(ops::kTranspose)) return write_depth_to_space(writer, node);
  if (!node.is(Function::div) || node.dtype() != DType::f32 || !node.input(1)->is_constant() ||
      node.input(0)->shape() != node.shape())
    return std::nullopt;
  return ops::is_reduction(*node.input(0), ops::kPool, Reduction::sum) ? write_average_pool(writer, node)
                                                                       : write_mean(writer, node);
}

}  // namespace intaglio::exports
