// The gradients of ops that move elements without a list of indices.
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::autodiff {

using namespace ops;

Node* through_reshape(const Request& request) {
  return reshape_to(request.gradient, request.input()->type.dims());
}

Node* through_transpose(const Request& request) {
  return transpose(request.gradient, inverse_order(request.node.integers("order")));
}

Node* through_expand(const Request& request) { return summed_to(request.gradient, request.input()->type); }

Node* through_concat(const Request& request) {
  const int64_t axis = request.node.axis();
  Dim start{0};
  for (const Node* part : parts_of(request.node).first(request.index)) start = start + part->type.dim(axis);
  return crop(request.gradient, axis, start, request.input()->type.dim(axis));
}

Node* through_crop(const Request& request) {
  const int64_t axis = request.node.axis();
  const Dim start = crop_start(request.node);
  const Dim rest = request.input()->type.dim(axis) - start;
  std::vector phases(request.node.integer("step"), constant_like(request.gradient, request.node.type, 0));
  phases[0] = request.gradient;
  const Dim reached = calculate(Function::min, request.node.type.dim(axis) * Dim{std::ssize(phases)}, rest);
  Node* whole = padded(interleaved(phases, axis, reached), axis, start, rest - reached);
  return conform(whole, axis, request.input()->type.dim(axis));
}

Node* through_repeat(const Request& request) {
  const int64_t axis = request.node.axis();
  std::vector<Dim> dims = request.input()->type.dims();
  dims.insert(dims.begin() + axis + 1, {request.node.integer("times")});
  return squeeze(reduce(reshape_to(request.gradient, dims), axis + 1, Reduction::sum), axis + 1);
}

Node* through_append(const Request& request) {
  const int64_t axis = request.node.axis();
  Node* places = counting(*request.node.graph, request.input()->type.dim(axis));
  for (Node* part : parts_of(request.node).first(request.index)) places = add(places, length_of(part, axis));
  return gather(request.gradient, axis, places);
}

Node* through_change_of_length(const Request& request) {
  const int64_t axis = request.node.axis();
  const Dim dim = request.input()->type.dim(axis);
  if (request.node.is(kConform) && is_size(request.node.type.dim(axis)) &&
      dim.size == request.node.shape()[axis])
    return conform(request.gradient, axis, dim);
  Node* full = request.node.graph->add(kUnlimit, {request.gradient}, {{"axis", axis}});
  return limit(padded(full, axis, 0, dim.size - full->shape()[axis]), axis, dim);
}

}  // namespace intaglio::autodiff
