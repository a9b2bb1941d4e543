#include "lower/node_steps.h"

#include "base/shape.h"
#include "lower/views.h"
#include "ops/ops.h"

namespace intaglio::lower {
namespace {

void lower_reshape(Emitter& emitter, const Node& node) {
  const View input = emitter.view(node.input(0));
  if (std::optional view = reshaped(input, node.shape())) return emitter.define(node, *view);
  const std::optional<View>& wished = emitter.wish_for(node);
  const bool copies_as_wished = wished && reshaped(*wished, input.shape);
  const View result = copies_as_wished ? *wished : emitter.buffer(node.dtype(), node.shape());
  emitter.copy(node, input, *reshaped(result, input.shape));
  emitter.define(node, result);
}

void lower_transpose(Emitter& emitter, const Node& node) {
  emitter.define(node, transposed(emitter.view(node.input(0)), node.integers("order")));
}

void lower_slice(Emitter& emitter, const Node& node) {
  emitter.define(node, sliced(emitter.view(node.input(0)), node.axis(), node.integer("start"),
                              node.integer("count"), node.integer("step")));
}

void lower_expand(Emitter& emitter, const Node& node) {
  emitter.define(node, broadcast(emitter.view(node.input(0)), node.shape()));
}

/// Most parts were computed in place, and need no step.
void lower_concat(Emitter& emitter, const Node& node) {
  const View whole = *emitter.wish_for(node);
  int64_t start = 0;
  for (const Node* part : node.inputs) {
    const int64_t size = part->shape()[node.axis()];
    emitter.copy(node, emitter.view(part),
                 sliced(whole, node.axis(), std::exchange(start, start + size), size), "concat");
  }
  emitter.define(node, whole);
}

void lower_gather(Emitter& emitter, const Node& node) {
  emitter.emit(node, "gather", {emitter.view(node.input(0)), emitter.rows(node.input(1))},
               emitter.destination(node), {{"axis", {node.axis()}}});
}

void lower_resample(Emitter& emitter, const Node& node) {
  emitter.emit(node, "resample",
               {emitter.rows(node.input(0)), emitter.view(node.input(1)), emitter.view(node.input(2))},
               emitter.destination(node), {{"axis", {node.axis()}}});
}

void lower_reduce(Emitter& emitter, const Node& node) {
  emitter.emit(node, "reduce", {emitter.rows(node.input(0))}, emitter.destination(node),
               {{"axis", {node.axis()}}, {"reduction", {node.integer("reduction")}}});
}

/// The kernel works on rows, so another axis is moved to the end and back.
void lower_softmax(Emitter& emitter, const Node& node) {
  const Shape order = order_moving(node.rank(), node.axis(), node.rank() - 1);
  View input = transposed(emitter.view(node.input(0)), order);
  if (!has_rows(input)) input = emitter.copy_of(node, input);
  const std::optional<View>& wished = emitter.wish_for(node);
  const View output = wished && has_rows(transposed(*wished, order))
                          ? transposed(*wished, order)
                          : emitter.buffer(node.dtype(), input.shape);
  emitter.emit(node, "softmax", {input}, output);
  emitter.define(node, transposed(output, inverse_order(order)));
}

struct Rule {
  const Op* op;
  void (*lower)(Emitter&, const Node&);
};

constexpr auto kRules = std::to_array<Rule>({
    {&ops::kReshape, lower_reshape},
    {&ops::kTranspose, lower_transpose},
    {&ops::kSlice, lower_slice},
    {&ops::kExpand, lower_expand},
    {&ops::kConcat, lower_concat},
    {&ops::kGather, lower_gather},
    {&ops::kResample, lower_resample},
    {&ops::kReduce, lower_reduce},
    {&ops::kSoftmax, lower_softmax},
});

}  // namespace

void emit_node(Emitter& emitter, const Node& node) {
  const auto* rule = std::ranges::find(kRules, node.op, &Rule::op);
  if (rule == kRules.end()) {
    fail(ErrorKind::unsupported, describe_sources(node), ": the runtime has no ", node.op->name, " for ",
         node.input(0)->dtype(), ". Export the model so that it computes in float32.");
  }
  rule->lower(emitter, node);
}

}  // namespace intaglio::lower
