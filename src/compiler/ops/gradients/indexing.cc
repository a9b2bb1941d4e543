// The gradients of gathers and scatters. Each is the adjoint of the other.
#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

Node* scattered_back(const Request& request, Node* indices) {
  const int64_t axis = request.node.axis();
  const Type& data = request.input()->type;
  Node* zeros = constant_like(request.gradient, request.node.type.with(axis, data.dim(axis)), 0);
  return summed_to(scatter(zeros, axis, indices, request.gradient, Reduction::sum), data);
}

/// Whether each update of a scatter is the last for its element.
Node* is_last_update(const Request& request) {
  const int64_t axis = request.node.axis();
  Node* indices = request.node.input(2);
  Node* order = cast(counting(*indices->graph, indices->type.dim(axis)), DType::f32);
  order = spread(order, axis, indices->type);
  Node* last = scatter(constant_like(request.gradient, request.node.type, 0), axis, indices, order);
  return is_equal(gather_elements(last, axis, indices), order);
}

}  // namespace

Node* through_gather(const Request& request) {
  return scattered_back(request, spread(request.node.input(1), request.node.axis(), request.node.type));
}

Node* through_gather_elements(const Request& request) {
  return scattered_back(request, request.node.input(1));
}

Node* through_scatter(const Request& request) {
  const int64_t axis = request.node.axis();
  Node* indices = request.node.input(2);
  Node* gradient = request.gradient;
  const bool is_data = request.index == 0;
  const auto at_input = [&](Node* x) { return is_data ? x : gather_elements(x, axis, indices); };

  if (request.node.integer("reduction") < 0) {
    return is_data ? scatter(gradient, axis, indices, constant_like(gradient, indices->type, 0))
                   : masked(is_last_update(request), at_input(gradient));
  }
  switch (reduction_of(request.node)) {
    case Reduction::sum: return at_input(gradient);
    // Each of several equal extremes takes the whole gradient.
    case Reduction::min:
    case Reduction::max:
      return masked(is_equal(request.input(), at_input(&request.node)), at_input(gradient));
    default: return nullptr;
  }
}

}  // namespace intaglio::autodiff
