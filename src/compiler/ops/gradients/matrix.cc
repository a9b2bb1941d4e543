#include "compiler/ops/matrix.h"

#include "compiler/ops/gradients/rules.h"
#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/layout.h"

namespace intaglio::autodiff {
namespace {

using namespace ops;

/// transpose(a) * b. The kernel copies a transposed left operand, so the smaller one goes on the left.
Node* transposed_product(Node* a, Node* b) {
  return a->size() <= b->size() ? matmul(swap_last_axes(a), b) : swap_last_axes(matmul(swap_last_axes(b), a));
}

}  // namespace

Node* through_matmul(const Request& request) {
  Node* product = request.index == 0 ? matmul(request.gradient, swap_last_axes(request.node.input(1)))
                                     : transposed_product(request.node.input(0), request.gradient);
  return summed_to(product, request.input()->type);
}

}  // namespace intaglio::autodiff
