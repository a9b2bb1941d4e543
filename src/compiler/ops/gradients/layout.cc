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
  int64_t start = 0;
  for (const Node* part : parts_of(request.node).first(request.index)) start += part->shape()[axis];
  return slice(request.gradient, axis, start, request.input()->shape()[axis]);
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
  Node* full = request.node.graph->add(kUnlimit, {request.gradient}, {{"axis", axis}});
  return limit(padded(full, axis, 0, dim.size - full->shape()[axis]), axis, dim);
}

}  // namespace intaglio::autodiff
