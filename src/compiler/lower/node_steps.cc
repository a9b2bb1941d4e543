#include "compiler/lower/node_steps.h"

#include "compiler/lower/views.h"
#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

void lower_reshape(Emitter& emitter, const Node& node) {
  emitter.define_elements(node, emitter.elements(node.input(0)));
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
  std::vector<View> parts;
  for (const Node* part : node.inputs) parts.push_back(emitter.view(part));
  const bool lies_elsewhere = parts.front().space != whole.space || parts.front().index != whole.index;
  if (const std::optional all = stacked(parts, node.axis()); all && lies_elsewhere && whole.lengths.empty()) {
    emitter.copy(node, *all, *reshaped(whole, all->shape), "concat");
  } else {
    int64_t start = 0;
    for (const View& part : parts) {
      const int64_t size = part.shape[node.axis()];
      emitter.copy(node, part, sliced(whole, node.axis(), std::exchange(start, start + size), size),
                   "concat");
    }
  }
  emitter.define(node, whole);
}

Parameters parameters_of(const Node& node) {
  Parameters parameters;
  for (const auto& [name, attribute] : node.attributes) parameters[name] = {std::get<int64_t>(attribute)};
  return parameters;
}

/// For an op with a step of the same name, inputs and parameters. The first `kWithRows` inputs need
/// contiguous rows.
template <size_t kWithRows>
void lower_directly(Emitter& emitter, const Node& node) {
  std::vector<View> inputs;
  for (const Node* input : node.is(ops::kAppend) ? ops::parts_of(node) : node.inputs) {
    inputs.push_back(inputs.size() < kWithRows ? emitter.rows(input) : emitter.view(input));
  }
  emitter.emit(node, std::string(node.op->name), inputs, emitter.destination(node), parameters_of(node));
}

void lower_limit(Emitter& emitter, const Node& node) {
  const View input = emitter.view(node.input(0));
  emitter.define(node, sliced(input, node.axis(), 0, node.shape()[node.axis()]));
  if (node.is(ops::kConform)) {
    emitter.emit(node, "same_length", {input, emitter.view(&node)}, emitter.buffer(node.dtype(), {0}),
                 {{"axis", {node.axis()}}});
  }
}

void lower_unlimit(Emitter& emitter, const Node& node) {
  const View output = emitter.destination(node);
  const View zero = emitter.constant({node.dtype(), Shape(node.rank(), 1)});
  emitter.copy(node, emitter.with_lengths(broadcast(zero, node.shape()), node.type), output);
  emitter.copy(node, emitter.view(node.input(0)), emitter.with_lengths(output, node.input(0)->type));
}

/// Float functions are in groups, so this one is on integers.
void lower_function(Emitter& emitter, const Node& node) {
  std::vector<View> inputs(node.inputs.size());
  std::ranges::transform(node.inputs, inputs.begin(),
                         [&](const Node* input) { return broadcast(emitter.view(input), node.shape()); });
  emitter.emit(node, "integers", inputs, emitter.destination(node),
               {{"function", {static_cast<int64_t>(*node.op->function)}}}, node.op->name);
}

void lower_cast(Emitter& emitter, const Node& node) {
  emitter.emit(node, "convert", {emitter.view(node.input(0))}, emitter.destination(node));
}

/// How many times over a gather takes each entry in turn, as nearest-neighbour upsampling does.
std::optional<int64_t> repeats_of(const Node& gather) {
  const int64_t entries = gather.input(0)->shape()[gather.axis()];
  const Node& indices = *gather.input(1);
  if (!indices.is_constant() || !gather.input(0)->type.is_static() || gather.size() == 0 ||
      gather.axis() == gather.rank() - 1 || entries == 0 || indices.size() % entries != 0) {
    return std::nullopt;
  }
  const int64_t times = indices.size() / entries;
  const bool repeats = std::ranges::equal(indices.value->values<int64_t>(), iota(indices.size()), {}, {},
                                          [&](int64_t place) { return place / times; });
  return repeats ? std::optional(times) : std::nullopt;
}

void lower_gather(Emitter& emitter, const Node& node) {
  if (const std::optional times = repeats_of(node)) {
    const int64_t entry = split_at(node.shape(), node.axis()).inner;
    if (const std::optional view = repeated(emitter.elements(node.input(0)), entry, *times))
      return emitter.define_elements(node, *view);
  }
  emitter.emit(node, "gather", {emitter.view(node.input(0)), emitter.rows(node.input(1))},
               emitter.destination(node), parameters_of(node));
}

void lower_gather_elements(Emitter& emitter, const Node& node) {
  const View data = emitter.view(node.input(0));
  Shape shape = node.shape();
  shape[node.axis()] = data.shape[node.axis()];
  emitter.emit(node, "gather_elements", {broadcast(data, shape), emitter.view(node.input(1))},
               emitter.destination(node), parameters_of(node));
}

void lower_scatter(Emitter& emitter, const Node& node) {
  const View output = emitter.destination(node);
  emitter.copy(node, emitter.view(node.input(0)), output);
  emitter.emit(node, "scatter", {emitter.view(node.input(1)), emitter.view(node.input(2))}, output,
               parameters_of(node));
}

void lower_reduce(Emitter& emitter, const Node& node) {
  if (node.is(ops::kReduce) && node.dtype() == DType::f32) return lower_directly<1>(emitter, node);
  Parameters parameters = parameters_of(node);
  parameters["scan"] = {node.is(ops::kScan) ? 1 : 0};
  emitter.emit(node, "fold", {emitter.view(node.input(0))}, emitter.destination(node), parameters,
               node.op->name);
}

/// The kernel works on rows, so another axis is moved to the end and back.
void lower_softmax(Emitter& emitter, const Node& node) {
  const Shape order = order_moving(node.rank(), node.axis(), node.rank() - 1);
  View input = transposed(emitter.view(node.input(0)), order);
  if (!has_rows(input)) input = emitter.copy_of(node, input);
  const std::optional<View>& wished = emitter.wish_for(node);
  View output = wished && has_rows(transposed(*wished, order)) ? transposed(*wished, order)
                                                               : emitter.buffer(node.dtype(), input.shape);
  output.lengths = input.lengths;
  emitter.emit(node, "softmax", {input}, output);
  emitter.define(node, transposed(output, inverse_order(order)));
}

/// Only the weights may be strided.
void lower_sampled_sum(Emitter& emitter, const Node& node) {
  std::vector<View> inputs;
  for (const Node* input : node.inputs)
    inputs.push_back(inputs.size() % 3 == 2 ? emitter.view(input) : emitter.rows(input));
  emitter.emit(node, "sampled_sum", inputs, emitter.destination(node), parameters_of(node));
}

void lower_any_at_least(Emitter& emitter, const Node& node) {
  emitter.emit(node, "filter", {emitter.rows(node.input(0)), emitter.dense_constant(node.input(1))},
               emitter.destination(node));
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
    {&ops::kReduce, lower_reduce},
    {&ops::kSoftmax, lower_softmax},
    {&ops::kScan, lower_reduce},
    {&ops::kCast, lower_cast},
    {&ops::kRegroup, lower_reshape},
    {&ops::kLimit, lower_limit},
    {&ops::kConform, lower_limit},
    {&ops::kUnlimit, lower_unlimit},
    {&ops::kAppend, lower_directly<0>},
    {&ops::kGatherElements, lower_gather_elements},
    {&ops::kScatter, lower_scatter},
    {&ops::kWrapIndices, lower_directly<0>},
    {&ops::kTopIndices, lower_directly<0>},
    {&ops::kTruePositions, lower_directly<0>},
    {&ops::kSuppress, lower_directly<2>},
    {&ops::kGridSample, lower_directly<2>},
    {&ops::kSampledSum, lower_sampled_sum},
    {&ops::kAnyAtLeast, lower_any_at_least},
    {&ops::kRoiAlign, lower_directly<2>},
});

}  // namespace

void emit_node(Emitter& emitter, const Node& node) {
  if (node.op->function) return lower_function(emitter, node);
  const auto* rule = std::ranges::find(kRules, node.op, &Rule::op);
  ensure(rule != kRules.end(), "no step computes ", node.op->name);
  rule->lower(emitter, node);
}

}  // namespace intaglio::lower
