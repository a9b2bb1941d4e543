#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/sizes.h"
#include "support/dtype.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Node* indices_of(const Call& call) {
  require(is_integer(call.input(1)->dtype()), "its indices are ", call.input(1)->dtype(), ", not integers");
  return cast(call.input(1), DType::i64);
}

/// The mean of each element and its updates. Integers are summed in 64 bits, and their mean is rounded down.
Node* scatter_mean(Node* data, int64_t axis, Node* indices, Node* updates) {
  const DType wide = data->dtype() == DType::f32 || data->dtype() == DType::u64 ? data->dtype() : DType::i64;
  const auto ones = [&](const Node* like) {
    return expand_to(filled(*data->graph, wide, {}, 1), like->type.dims());
  };
  Node* sums = scatter(cast(data, wide), axis, indices, cast(updates, wide), Reduction::sum);
  Node* counts = scatter(ones(data), axis, indices, ones(updates), Reduction::sum);
  Node* means = div(sums, counts);
  if (wide == DType::i64) means = sub(means, apply(Function::less, {sums, mul(means, counts)}));
  return cast(means, data->dtype());
}

Node* scatter_as_asked(const Call& call, Node* data, int64_t axis, Node* indices, Node* updates) {
  const std::string_view name = call.choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  if (name == "none") return scatter(data, axis, indices, updates);
  if (name == "mean") return scatter_mean(data, axis, indices, updates);
  const std::map<std::string_view, Reduction> reductions = {
      {"add", Reduction::sum}, {"mul", Reduction::product}, {"min", Reduction::min}, {"max", Reduction::max}};
  return scatter(data, axis, indices, updates, reductions.at(name));
}

Results gather_entries(const Call& call) {
  const int64_t axis = call.axis(call.input(0)->rank(), 0);
  if (Node* runs = call.context().runs) return gather_if(runs, call.input(0), axis, indices_of(call));
  return gather_shaped(call.input(0), axis, indices_of(call));
}

/// An iteration after its loop's end is computed too, and must not fail on an index out of range.
Node* indices_in_reach(const Call& call) {
  Node* runs = call.context().runs;
  return runs != nullptr ? where(runs, indices_of(call), 0.0) : indices_of(call);
}

/// The first axis other than `axis` along which the indices cover only a part of the data, as ONNX allows.
std::optional<int64_t> partial_axis(const Node& data, const Node& indices, int64_t axis) {
  require(indices.rank() == data.rank(), "its indices are ", indices.shape(), ", but its data is ",
          data.shape());
  for (int64_t other = 0; other < data.rank(); ++other) {
    const Dim whole = data.type.dim(other);
    const Dim part = indices.type.dim(other);
    if (other == axis || whole == part || whole == Dim{1}) continue;
    if (part.size < whole.size || (part.length != nullptr && whole.size > 0)) return other;
  }
  return std::nullopt;
}

/// The part of the axis that the indices cover. A run in which they are longer than the data fails.
Node* covered_part(Node* data, int64_t axis, Node*& indices) {
  const Dim part = indices->type.dim(axis);
  if (part.length == nullptr) return limit(data, axis, part);
  const Dim both = bounded_dim(min(part.length, length_of(data, axis)), data->shape()[axis]);
  indices = conform(indices, axis, both);
  return limit(data, axis, indices->type.dim(axis));
}

Results gather_by_element(const Call& call) {
  Node* data = call.input(0);
  Node* indices = indices_in_reach(call);
  const int64_t axis = call.axis(data->rank(), 0);
  while (const std::optional other = partial_axis(*data, *indices, axis))
    data = covered_part(data, *other, indices);
  return gather_elements(data, axis, indices);
}

Node* scatter_into_part(const Call& call, Node* data, int64_t axis, Node* indices, Node* updates) {
  const std::optional other = partial_axis(*data, *indices, axis);
  if (!other) return scatter_as_asked(call, data, axis, indices, updates);
  Node* part = covered_part(data, *other, indices);
  Node* covered = length_of(part, *other);
  const Dim left = bounded_dim(sub(length_of(data, *other), covered), data->shape()[*other]);
  Node* rest = gather(data, *other, add(counting(*data->graph, left), covered));
  Node* updated = scatter_into_part(call, part, axis, indices, updates);
  return conform(concat({updated, rest}, *other), *other, data->type.dim(*other));
}

Results scatter_by_element(const Call& call) {
  return scatter_into_part(call, call.input(0), call.axis(call.input(0)->rank(), 0), indices_in_reach(call),
                           call.input(2));
}

/// How many axes of the data the indices of GatherND or ScatterND reach, with the batch axes.
int64_t indexed_axes(const Node& data, const Node& indices, int64_t batch_axes) {
  require(
      batch_axes >= 0 && batch_axes < indices.rank() && batch_axes + indices.shape().back() <= data.rank(),
      "its indices of ", indices.shape(), " do not fit its data of ", data.shape());
  return batch_axes + indices.shape().back();
}

/// The flat index of each row of coordinates within the `indexed_axes`. Each coordinate is checked on its
/// own, since one that is too large would otherwise land in the next row.
Node* merged_indices(Node* data, Node* indices, int64_t batch_axes) {
  Graph& graph = *data->graph;
  const int64_t last = indices->rank() - 1;
  std::vector<Dim> dims = dims_between(*data, 0, batch_axes);
  Node* places = counting(graph, merged_dim(graph, dims));
  dims.resize(last);
  places = reshape_to(places, dims);
  for (int64_t axis = batch_axes; axis < indexed_axes(*data, *indices, batch_axes); ++axis) {
    Node* coordinates =
        wrap_indices(squeeze(slice(indices, last, axis - batch_axes, 1), last), length_of(data, axis));
    places = axis == 0 ? coordinates : add(mul(places, length_of(data, axis)), coordinates);
  }
  return expand_to(places, dims_between(*indices, 0, last));
}

Results gather_by_coordinates(const Call& call) {
  Node* data = call.input(0);
  Node* indices = indices_in_reach(call);
  const int64_t batch_axes = call.integer("batch_dims", 0);
  Node* rows = merge_axes(data, 0, indexed_axes(*data, *indices, batch_axes));
  return gather_shaped(rows, 0, merged_indices(data, indices, batch_axes));
}

Results scatter_by_coordinates(const Call& call) {
  Node* data = call.input(0);
  Node* indices = indices_in_reach(call);
  const int64_t axes = indexed_axes(*data, *indices, 0);
  const int64_t list_axes = indices->rank() - 1;
  require(call.input(2)->rank() == list_axes + data->rank() - axes, "its updates of ", call.input(2)->shape(),
          " do not fit its indices of ", indices->shape(), " and its data of ", data->shape());

  Node* updates = merge_axes(call.input(2), 0, list_axes);
  Node* places = merge_axes(merged_indices(data, indices, 0), 0, list_axes);
  while (places->rank() < updates->rank()) places = unsqueeze(places, 1);
  Node* rows =
      scatter_as_asked(call, merge_axes(data, 0, axes), 0, expand_to(places, updates->type.dims()), updates);
  return split_axis(rows, 0, dims_between(*data, 0, axes));
}

}  // namespace

std::vector<Importer> scatter_importers() {
  constexpr std::string_view kReductions = "sums, products and means are in float";
  return {
      {"Gather", gather_entries, Runs::on_codes},
      {"GatherElements", gather_by_element, Runs::on_codes},
      {"GatherND", gather_by_coordinates, Runs::on_codes},
      {"Scatter", scatter_by_element, Runs::on_codes},
      {"ScatterElements", scatter_by_element, Runs::on_codes, kReductions},
      {"ScatterND", scatter_by_coordinates, Runs::on_codes, kReductions},
  };
}

}  // namespace intaglio::onnx
