#include "ops/bounded.h"

#include "ops/indexing.h"
#include "ops/layout.h"

namespace intaglio::ops {
namespace {

Type infer_limit(const Node& node) {
  const Node& x = *node.input(0);
  require(node.input(1)->type == Type(DType::i64, {}), "a length must be an int64 scalar");
  require_static(x, node.axis(), "a second limit");
  return x.type.with(node.axis(), {x.shape()[node.axis()], node.input(1)});
}

void evaluate_limit(const Node& /*node*/, Arguments arguments, Tensor& result) {
  read_strided(*arguments[0], 0, dense_strides(arguments[0]->shape()), result);
}

}  // namespace

const Op kLimit{"limit", infer_limit, evaluate_limit};

Node* limit(Node* x, int64_t axis, Node* length) {
  if (length->is_constant()) {
    return slice(x, axis, 0, std::clamp<int64_t>(length->value->values<int64_t>()[0], 0, x->shape()[axis]));
  }
  return x->graph->add(kLimit, {x, length}, {{"axis", axis}});
}

}  // namespace intaglio::ops
