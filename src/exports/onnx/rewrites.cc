#include "exports/onnx/rewrites.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

using namespace ops;

Node* flatten_concat(Node& node) {
  if (!node.is(kConcat)) return nullptr;
  std::vector<Node*> parts;
  for (Node* part : node.inputs) {
    const Node& inner = *unmarked(part);
    if (inner.is(kConcat) && inner.axis() == node.axis() && inner.readers == 1 && part->readers == 1) {
      parts.insert(parts.end(), inner.inputs.begin(), inner.inputs.end());
    } else {
      parts.push_back(part);
    }
  }
  return parts == node.inputs ? nullptr : concat(parts, node.axis());
}

/// Gathers from `data` and `updates` as if they were joined along the axis. `places` has the data's shape.
Node* pick(Node* data, Node* updates, int64_t axis, const Tensor& places) {
  const auto [outer, size, inner] = split_at(places.shape(), axis);
  const std::span all = places.values<int64_t>();
  Shape line(size);
  for (int64_t i = 0; i < size; ++i) line[i] = all[i * inner];
  for (int64_t i = 0; i < places.size(); ++i) {
    if (all[i] != line[i / inner % size])
      return gather_elements(concat({data, updates}, axis), axis, data->graph->add_constant(places));
  }
  constexpr size_t kMostSlices = 8;
  std::vector<Node*> runs;
  for (int64_t first = 0, end = 1; first < size; first = end++) {
    while (end < size && line[end] == line[end - 1] + 1 && line[end] != size) ++end;
    runs.push_back(slice(line[first] < size ? data : updates, axis,
                         line[first] - (line[first] < size ? 0 : size), end - first));
    if (runs.size() > kMostSlices) return gather(concat({data, updates}, axis), axis, line);
  }
  return concat(runs, axis);
}

/// For each element of the data, the index for `pick`: its own, or that of its update. With `accumulates`, an
/// element's second update is in the second tensor, and so on. Empty if that needs too many tensors.
std::vector<Tensor> find_places(const Node& scatter, bool accumulates) {
  const auto [outer, size, inner] = split_at(scatter.shape(), scatter.axis());
  const int64_t count = scatter.input(2)->shape()[scatter.axis()];
  Tensor own(DType::i64, scatter.shape());
  for (int64_t i = 0; i < own.size(); ++i) own.values<int64_t>()[i] = i / inner % size;
  std::vector<Tensor> layers = {own};
  Shape hits(own.size());
  const std::span indices = scatter.input(2)->value->values<int64_t>();
  constexpr size_t kMostLayers = 8;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const int64_t element = (i / inner / count * size + checked_index(indices[i], size)) * inner + i % inner;
    const size_t layer = accumulates ? hits[element]++ : 0;
    if (layer == kMostLayers) return {};
    if (layer == layers.size()) layers.push_back(own);
    layers[layer].values<int64_t>()[element] = size + i / inner % count;
  }
  return layers;
}

Node* replace_scatter(Node& node) {
  if (!node.is(kScatter) || !node.input(2)->is_constant() || node.size() == 0) return nullptr;
  const int64_t reduction = node.integer("reduction");
  const std::vector<Tensor> layers = find_places(node, reduction >= 0);
  if (layers.empty()) return nullptr;
  Node* result = node.input(0);
  if (reduction < 0) return pick(result, node.input(1), node.axis(), layers[0]);
  const Function combine = combiner_of(node);
  const bool is_idempotent = combine == Function::min || combine == Function::max;
  Node* neutral = is_idempotent
                      ? result
                      : filled(*node.graph, node.dtype(), node.shape(), combine == Function::add ? 0 : 1);
  for (const Tensor& places : layers)
    result = apply(combine, {result, pick(neutral, node.input(1), node.axis(), places)});
  return result;
}

}  // namespace

void flatten_concats(Graph& graph) { graph.rewrite(flatten_concat); }
void replace_constant_scatters(Graph& graph) { graph.rewrite(replace_scatter); }

}  // namespace intaglio::exports
