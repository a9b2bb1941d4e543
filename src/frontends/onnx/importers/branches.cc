#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "support/shape.h"

namespace intaglio::onnx {

using namespace ops;

Node* choose_branch(Node* condition, Node* if_true, Node* if_false) {
  Shape differing = iota(std::min(if_true->rank(), if_false->rank()));
  std::erase_if(differing, [&](int64_t axis) { return if_true->type.dim(axis) == if_false->type.dim(axis); });
  if (if_true->rank() != if_false->rank() || differing.size() > 1) {
    refuse("its condition depends on the model's inputs, and its branches give the shapes ", if_true->shape(),
           " and ", if_false->shape(), ". Export it so that they differ in at most the length of one axis");
  }
  if (differing.empty()) return where(condition, if_true, if_false);

  const int64_t axis = differing[0];
  const auto only_if = [&](Node* taken, Node* value) {
    return limit(value, axis, bounded_dim(mul(length_of(value, axis), taken), value->shape()[axis]));
  };
  Node* taken = cast(condition, DType::i64);
  return concat({only_if(taken, if_true), only_if(sub(1.0, taken), if_false)}, axis);
}

}  // namespace intaglio::onnx
