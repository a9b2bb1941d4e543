#include "ops/matrix.h"

#include "gradient/rules.h"
#include "gradient/shaping.h"
#include "ops/layout.h"

namespace intaglio::gradient {
namespace {

Node* flipped(Node* x) { return ops::move_axis(x, x->rank() - 1, x->rank() - 2); }

/// The transpose of a, times b. The kernel copies a left operand that is transposed, so the smaller goes
/// there.
Node* transposed_product(Node* a, Node* b) {
  return a->size() <= b->size() ? ops::matmul(flipped(a), b) : flipped(ops::matmul(flipped(b), a));
}

}  // namespace

Node* through_matmul(const Request& request) {
  Node* product = request.index == 0 ? ops::matmul(request.gradient, flipped(request.node.input(1)))
                                     : transposed_product(request.node.input(0), request.gradient);
  return summed_to(product, request.input()->type);
}

}  // namespace intaglio::gradient
