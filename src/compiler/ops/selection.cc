#include "compiler/ops/selection.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "numerics/integer_arithmetic.h"
#include "numerics/suppression.h"
#include "support/dtype.h"

namespace intaglio::ops {
namespace {

Type infer_top_indices(const Node& node) {
  const Node& x = *node.input(0);
  const int64_t count = node.integer("count");
  require(count >= 0 && count <= x.shape()[node.axis()], "it takes ", count, " entries of an axis of ",
          x.shape()[node.axis()]);
  return x.type.with(DType::i64).with(node.axis(), {count});
}

void evaluate_top_indices(const Node& node, Arguments arguments, Tensor& result) {
  const bool largest = node.integer("largest") != 0;
  visit_dtype(arguments[0]->dtype(), [&]<class T>(T) {
    map_lines<T, int64_t>(*arguments[0], node.axis(), result, [&](const std::vector<T>& line) {
      Shape order = iota(std::ssize(line));
      std::ranges::sort(order, [&](int64_t a, int64_t b) {
        return arithmetic::ranks_before<T>({line[a], a}, {line[b], b}, largest);
      });
      order.resize(node.integer("count"));
      return order;
    });
  });
}

Type infer_true_positions(const Node& node) {
  require_dtype(*node.input(0), DType::boolean);
  require(node.input(0)->rank() == 1, "a mask is not a list");
  return {DType::i64, node.input(0)->shape()};
}

void evaluate_true_positions(const Node& /*node*/, Arguments arguments, Tensor& result) {
  auto next = result.values<int64_t>().begin();
  for (int64_t position = 0; position < arguments[0]->size(); ++position) {
    if (arguments[0]->bytes()[position] != std::byte{0}) *next++ = position;
  }
}

Type infer_suppress(const Node& node) {
  const Type& boxes = node.input(0)->type;
  const Type& scores = node.input(1)->type;
  require(scores.rank() == 3 && scores.dtype == DType::f32 &&
              boxes == Type::of(DType::f32, {scores.dim(0), scores.dim(2), {4}}),
          "boxes of ", boxes.shape(), " do not fit scores of ", scores.shape());
  require(node.input(2)->type == Type(DType::i64, {}) && node.input(3)->type == Type(DType::f32, {}) &&
              node.input(4)->type == node.input(3)->type,
          "its limits are not scalars");
  return {DType::i64, {node.integer("capacity"), 3}};
}

/// The boxes of one class that stay, best first.
Shape survivors(const Suppression& suppression, const float* boxes, std::span<const float> scores) {
  Shape order = iota(std::ssize(scores));
  std::erase_if(order, [&](int64_t box) { return !(scores[box] > suppression.score_limit); });
  std::ranges::sort(order, {}, [&](int64_t box) { return std::pair(-scores[box], box); });
  Shape kept;
  for (const int64_t box : order) {
    if (std::ssize(kept) >= suppression.most) break;
    const Corners corners = suppression.corners_of(boxes + 4 * box);
    const auto hides = [&](int64_t better) {
      return suppression.hides(suppression.corners_of(boxes + 4 * better), corners);
    };
    if (std::ranges::none_of(kept, hides)) kept.push_back(box);
  }
  return kept;
}

void evaluate_suppress(const Node& node, Arguments arguments, Tensor& result) {
  const Suppression suppression{node.integer("centered") != 0, arguments[2]->values<int64_t>()[0],
                                arguments[3]->values<float>()[0], arguments[4]->values<float>()[0]};
  const auto [images, classes, boxes] = split_at(arguments[1]->shape(), 1);
  Shape rows;
  for (int64_t line = 0; line < images * classes; ++line) {
    for (const int64_t box :
         survivors(suppression, arguments[0]->values<float>().data() + line / classes * boxes * 4,
                   arguments[1]->values<float>().subspan(line * boxes, boxes))) {
      rows.insert(rows.end(), {line / classes, line % classes, box});
    }
  }
  rows.resize(result.size(), -1);
  result = Tensor(result.shape(), rows);
}

std::optional<Neutral> ranks_last(const Node& node, size_t /*input*/) {
  return Neutral{node.integer("largest") != 0 ? -INFINITY : INFINITY, node.axis()};
}

std::optional<Neutral> false_flags(const Node& /*node*/, size_t /*input*/) { return Neutral(); }

std::optional<Neutral> boxes_that_never_pass(const Node& /*node*/, size_t input) {
  return input < 2 ? std::optional(Neutral{input == 0 ? 0 : -INFINITY}) : std::nullopt;
}

}  // namespace

const Op kTopIndices{"top_indices", infer_top_indices, evaluate_top_indices, computes,
                     Axes::fixed,   ranks_last,        kEstimatedGradient,   Lowering{.is_direct = true}};
const Op kTruePositions{
    "true_positions", infer_true_positions, evaluate_true_positions, computes,
    Axes::fixed,      false_flags,          kEstimatedGradient,      Lowering{.is_direct = true}};
const Op kSuppress{"suppress",         infer_suppress,
                   evaluate_suppress,  computes,
                   Axes::fixed,        boxes_that_never_pass,
                   kEstimatedGradient, Lowering{.is_direct = true, .inputs_with_rows = 2}};

Node* top_indices(Node* x, int64_t axis, int64_t count, bool largest) {
  return x->graph->add(kTopIndices, {x}, {{"axis", axis}, {"count", count}, {"largest", int64_t{largest}}});
}

Dim count_true(Node* mask) {
  // `cast` could skip the mask and take the comparison before it. The judge replaces masks, and the count
  // must follow.
  Node* ones = mask->graph->add(kCast, {mask}, {{"to", static_cast<int64_t>(DType::i64)}});
  return bounded_dim(reshape(reduce(ones, 0, Reduction::sum), {}), mask->size());
}

Node* true_positions(Node* mask) {
  return limit(mask->graph->add(kTruePositions, {mask}), 0, count_true(mask));
}

}  // namespace intaglio::ops
