#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/sizes.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results non_zero(const Call& call) {
  Node* x = call.input(0);
  Node* rest = true_positions(merge_axes(cast(x, DType::boolean), 0, x->rank()));
  if (x->rank() == 0) return slice(unsqueeze(rest, 0), 0, 0, 0);
  std::vector<Node*> coordinates(x->rank());
  for (int64_t axis = x->rank() - 1; axis >= 0; --axis) {
    coordinates[axis] = unsqueeze(axis == 0 ? rest : apply(Function::fmod, {rest, length_of(x, axis)}), 0);
    rest = div(rest, length_of(x, axis));
  }
  return concat(coordinates, 0);
}

Results compress(const Call& call) {
  Node* x = call.has("axis") ? call.input(0) : merge_axes(call.input(0), 0, call.input(0)->rank());
  return gather(x, call.axis(x->rank(), 0), true_positions(call.input(1)));
}

template <bool kLargest>
Results position_of_extreme(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), 0);
  Node* position = call.flag("select_last_index")
                       ? sub(sub(length_of(x, axis), 1.0), top_indices(reversed(x, axis), axis, 1, kLargest))
                       : top_indices(x, axis, 1, kLargest);
  return call.flag("keepdims", true) ? position : squeeze(position, axis);
}

/// The positions of the `count` first entries in sorted order, or of all if there are fewer.
Node* top_positions(Node* x, int64_t axis, Node* count, bool largest) {
  const Dim dim = bounded_dim(min(count, length_of(x, axis)), x->shape()[axis]);
  return limit(top_indices(x, axis, dim.size, largest), axis, dim);
}

Results top_k(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), -1);
  Node* count =
      call.has("k") ? length_of(call.graph(), {call.get<int64_t>("k")}) : scalar_at(call.input(1), 0);
  const int64_t fixed_count = known_value(count).value_or(0);
  require(fixed_count >= 0 && (fixed_count <= x->shape()[axis] || x->type.dim(axis).length != nullptr),
          "it takes ", fixed_count, " entries of an axis of ", x->shape()[axis],
          ". Check the shape of the model's input");
  Node* positions = top_positions(x, axis, count, call.flag("largest", true));
  return std::vector{gather_elements(x, axis, positions), positions};
}

Results non_max_suppression(const Call& call) {
  Graph& graph = call.graph();
  Node* scores = call.input(1);
  require(scores->rank() == 3 && call.input(0)->rank() == 3, "its boxes are ", call.input(0)->shape(),
          " and its scores ", scores->shape(), ", but both need three axes");
  std::vector by_box = {call.input(0), move_axis(scores, 2, 1)};
  conform_together(by_box, 0);
  conform_together(by_box, 1);
  const auto limit_or = [&](size_t index, DType dtype, double fallback) {
    return call.has_elements(index) ? scalar_at(call.input(index), 0) : filled(graph, dtype, {}, fallback);
  };
  Node* most = limit_or(2, DType::i64, 0);
  const int64_t capacity = element_count(
      std::array{scores->shape()[0], scores->shape()[1], bounded_dim(most, scores->shape()[2]).size});
  Node* rows = graph.add(kSuppress,
                         {by_box[0], move_axis(by_box[1], 1, 2), most, limit_or(3, DType::f32, 0),
                          limit_or(4, DType::f32, -INFINITY)},
                         {{"centered", call.integer("center_point_box", 0)}, {"capacity", capacity}});
  return limit(rows, 0, count_true(compare(Function::less_equal, 0.0, squeeze(slice(rows, 1, 0, 1), 1))));
}

Node* sorting_order(Node* list) { return top_positions(list, 0, length_of(list, 0), false); }

/// Sorts the entries, and keeps each that differs from the one before it.
Results unique(const Call& call) {
  Graph& graph = call.graph();
  Node* x = call.has("axis") ? call.input(0) : merge_axes(call.input(0), 0, call.input(0)->rank());
  const int64_t axis = call.axis(x->rank(), 0);
  Node* rows = merge_axes(move_axis(x, axis, 0), 1, x->rank() - 1);
  constexpr int64_t kLongestEntry = 256;
  if (rows->shape()[1] > kLongestEntry)
    refuse("it compares entries of over ", kLongestEntry, " elements. Compare a key of each instead");

  // The sort is stable, so sorting by each column from the last to the first orders whole rows.
  Node* positions = counting(graph, rows->type.dim(0));
  Node* order = positions;
  for (int64_t column = rows->shape()[1] - 1; column >= 0; --column) {
    order = gather(order, 0, sorting_order(gather(squeeze(slice(rows, 1, column, 1), 1), 0, order)));
  }
  Node* sorted = gather(rows, 0, order);
  Node* repeats = squeeze(
      reduce(compare(Function::equal, sorted, gather(sorted, 0, sub(positions, 1.0))), 1, Reduction::min), 1);
  Node* is_new = sub(1.0, mul(cast(repeats, DType::i64), min(positions, 1.0)));

  Node* firsts = gather(order, 0, true_positions(cast(is_new, DType::boolean)));
  Node* inverse = scatter(positions, 0, order, sub(scan(is_new, 0, Reduction::sum), 1.0));
  if (!call.flag("sorted", true)) {
    Node* by_appearance = sorting_order(firsts);
    firsts = gather(firsts, 0, by_appearance);
    inverse = gather(sorting_order(by_appearance), 0, inverse);
  }
  Node* counts = scatter(mul(firsts, 0.0), 0, inverse, add(mul(inverse, 0.0), 1.0), Reduction::sum);
  return std::vector{gather(x, axis, firsts), firsts, inverse, counts};
}

}  // namespace

std::vector<Importer> selection_importers() {
  return {
      {"ArgMax", position_of_extreme<true>, Runs::exactly},
      {"ArgMin", position_of_extreme<false>, Runs::exactly},
      {"Compress", compress, Runs::on_codes, "a bounded result"},
      {"NonMaxSuppression", non_max_suppression, Runs::exactly, "a bounded result"},
      {"NonZero", non_zero, Runs::exactly, "a bounded result"},
      {"TopK", top_k, Runs::exactly, "always sorted; a bounded axis shorter than k gives all its entries"},
      {"Unique", unique, Runs::exactly, "bounded results; entries of up to 256 elements"},
  };
}

}  // namespace intaglio::onnx
