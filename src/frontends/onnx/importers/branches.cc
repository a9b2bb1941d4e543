#include "frontends/onnx/importers/branches.h"

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/importer.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Whether `x` is `whole` with axes of length 1 left out.
bool is_squeezed(const Node* x, const Node* whole) {
  while (x != whole && x->is(kReshape)) x = x->input(0);
  while (x != whole && x->is(kConform) && x->type.dim(x->axis()) == Dim{1}) x = x->input(0);
  return x == whole;
}

/// A tensor's rank cannot vary, so the result of lower rank takes the axes of the other, if it is clear how.
Node* with_axes_of(Node* other, Node* x) {
  if (x->rank() >= other->rank()) return x;
  // PyTorch's squeeze(dim) asks whether a length is 1.
  if (is_squeezed(x, other)) return other;
  if (x->size() > 0) return x;
  const Shape bounded = other->type.bounded_axes();
  const Type empty = other->type.with(bounded.empty() ? 0 : bounded.front(), {0});
  return expand_to(filled(*x->graph, x->dtype(), {}, 0), empty.dims());
}

Node* choose_tensor(Node* condition, Node* if_true, Node* if_false) {
  if_true = with_axes_of(if_false, if_true);
  if_false = with_axes_of(if_true, if_false);
  if (if_true == if_false) return if_true;
  Shape differing = iota(std::min(if_true->rank(), if_false->rank()));
  std::erase_if(differing, [&](int64_t axis) { return if_true->type.dim(axis) == if_false->type.dim(axis); });
  if (if_true->rank() != if_false->rank() || differing.size() > 1) {
    refuse("its condition depends on the model's inputs, and the shapes that it gives, at most ",
           if_true->shape(), " and ", if_false->shape(),
           ", can differ in rank or along several axes. Export it so that they differ in at most the length "
           "of one axis");
  }
  if (differing.empty()) return where(condition, if_true, if_false);

  const int64_t axis = differing[0];
  const auto only_if = [&](Node* taken, Node* value) {
    return limit(value, axis, bounded_dim(mul(length_of(value, axis), taken), value->shape()[axis]));
  };
  Node* taken = cast(condition, DType::i64);
  return concat({only_if(taken, if_true), only_if(sub(1.0, taken), if_false)}, axis);
}

Sequence choose_sequence(Node* condition, const Sequence& if_true, const Sequence& if_false) {
  const auto length_of_sequence = [&](const Sequence& sequence) {
    return length_of(*condition->graph, {std::ssize(sequence.items), sequence.length});
  };
  Sequence result = if_true.items.size() > if_false.items.size() ? if_true : if_false;
  for (size_t i = 0; i < std::min(if_true.items.size(), if_false.items.size()); ++i)
    result.items[i] = choose_tensor(condition, if_true.items[i], if_false.items[i]);
  if (if_true.items.size() != if_false.items.size() || if_true.length != if_false.length)
    result.length = where(condition, length_of_sequence(if_true), length_of_sequence(if_false));
  return result;
}

Results branch(const Call& call) {
  const auto outputs_of = [&](std::string_view name) {
    return call.context().import(call.subgraph(name), {}, call.context().runs);
  };
  Node* condition = scalar_at(call.input(0), 0);
  if (const std::optional known = condition->uniform_value())
    return outputs_of(*known != 0 ? "then_branch" : "else_branch");

  std::vector<Value> results = outputs_of("then_branch");
  const std::vector<Value> others = outputs_of("else_branch");
  require(results.size() == others.size(), "its branches differ in their number of outputs");
  for (size_t i = 0; i < results.size(); ++i) results[i] = choose(condition, results[i], others[i]);
  return results;
}

}  // namespace

Value choose(Node* condition, const Value& if_true, const Value& if_false) {
  require(if_true.index() == if_false.index(), "it gives either a tensor or a sequence");
  if (std::holds_alternative<Sequence>(if_true))
    return choose_sequence(condition, std::get<Sequence>(if_true), std::get<Sequence>(if_false));
  return choose_tensor(condition, std::get<Node*>(if_true), std::get<Node*>(if_false));
}

std::vector<Importer> branch_importers() {
  return {
      {"If", branch, Runs::at_compile_time,
       "where the condition depends on the data, [both branches run](varying-lengths.md#control-flow)"},
  };
}

}  // namespace intaglio::onnx
