#include "compiler/lower/lower.h"
#include "compiler/lower/views.h"
#include "compiler/ops/ops.h"
#include "compiler/ops/sized_layout.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

void lower_reshape(Emitter& emitter, const Node& node) {
  // Sizes that were merged may be split in another way, which capacities alone would not tell apart.
  const Node* x = node.input(0);
  emitter.define_elements(node, node.is(ops::kUnflatten) ? emitter.view(x) : emitter.elements(x));
}

void lower_transpose(Emitter& emitter, const Node& node) {
  emitter.define(node, transposed(emitter.view(node.input(0)), node.integers("order")));
}

void lower_slice(Emitter& emitter, const Node& node) {
  emitter.define(node, sliced(emitter.view(node.input(0)), node.axis(), node.integer("start"),
                              node.integer("count"), node.integer("step")));
}

void lower_crop(Emitter& emitter, const Node& node) {
  const View from_start = emitter.advanced(emitter.view(node.input(0)), node.axis(), ops::crop_start(node));
  emitter.define(node, sliced(from_start, node.axis(), 0, node.shape()[node.axis()], node.integer("step")));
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
  if (const std::optional all = stacked(parts, node.axis());
      all && lies_elsewhere && whole.lengths.empty() && whole.stride_factors.empty()) {
    emitter.copy(node, *all, *reshaped(whole, all->shape), "concat");
  } else {
    const std::vector<View> places = places_of_parts(emitter, node, whole);
    for (size_t part = 0; part < parts.size(); ++part)
      emitter.copy(node, parts[part], places[part], "concat");
  }
  emitter.define(node, whole);
}

/// The step of the op's name, with its attributes as parameters.
StepKind step_like(const Node& node) {
  Parameters parameters;
  for (const auto& [name, attribute] : node.attributes) {
    const Shape* list = std::get_if<Shape>(&attribute);
    parameters[name] = list != nullptr ? *list : Shape{std::get<int64_t>(attribute)};
  }
  return StepKind::named(node.op->name, parameters);
}

void lower_directly(Emitter& emitter, const Node& node, std::span<Node* const> operands, size_t with_rows) {
  std::vector<View> inputs;
  for (const Node* input : operands)
    inputs.push_back(inputs.size() < with_rows ? emitter.rows(input) : emitter.view(input));
  emitter.emit(node, step_like(node), inputs, emitter.destination(node)).multiply_adds =
      ops::multiply_adds(node);
}

void lower_append(Emitter& emitter, const Node& node) {
  lower_directly(emitter, node, ops::parts_of(node), 0);
}

void lower_limit(Emitter& emitter, const Node& node) {
  const int64_t axis = node.axis();
  const Type& type = node.input(0)->type;
  const bool was_foreseen = emitter.slots().is_foreseen(type.dim(axis));
  const bool is_foreseen = emitter.slots().is_foreseen(node.type.dim(axis));
  if (node.is(ops::kConform) && was_foreseen && is_foreseen)
    emitter.slots().add_rule(node, type.dim(axis), node.type.dim(axis), false);
  if (only_renames_a_size(emitter, node)) return lower_reshape(emitter, node);

  View input = emitter.view(node.input(0));
  if (was_foreseen && !is_foreseen && type.dim(axis).length != nullptr) {
    // The result's view is as long as its capacity, which an axis that is dense in its size is not.
    const View roomy = emitter.with_lengths(emitter.buffer(type.with(axis, {type.shape()[axis]})), type);
    emitter.copy(node, std::exchange(input, roomy), roomy);
  }
  emitter.define(node, sliced(input, axis, 0, node.shape()[axis]));
  if (node.is(ops::kConform) && !(was_foreseen && is_foreseen)) {
    emitter.emit(node, steps::SameLength{{{}, axis}}, {input, emitter.view(&node)},
                 emitter.buffer({node.dtype(), {0}}));
  }
}

void lower_unlimit(Emitter& emitter, const Node& node) {
  const View output = emitter.destination(node);
  const View zero = emitter.constant({node.dtype(), Shape(node.rank(), 1)});
  emitter.copy(node, emitter.with_lengths(broadcast(zero, node.shape()), node.type), output);
  emitter.copy(node, emitter.view(node.input(0)), emitter.with_lengths(output, node.input(0)->type));
}

/// Float functions run in epilogues, so only integer ones come here. The step converts to the result's type.
void lower_function(Emitter& emitter, const Node& node, const Node& result) {
  std::vector<View> inputs(node.inputs.size());
  std::ranges::transform(node.inputs, inputs.begin(),
                         [&](const Node* input) { return emitter.spread(emitter.view(input), node.type); });
  emitter.emit(node, steps::Integers{{}, *node.op->function}, inputs, emitter.destination(result),
               node.op->name);
}

void lower_cast(Emitter& emitter, const Node& node) {
  if (const Node* comparison = comparison_inside(node)) return lower_function(emitter, *comparison, node);
  emitter.emit(node, steps::Convert(), {emitter.view(node.input(0))}, emitter.destination(node));
}

/// How often a gather repeats each entry, if it repeats all in turn as nearest-neighbour upsampling does.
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

void lower_repeat(Emitter& emitter, const Node& node) {
  const int64_t entry = split_at(node.shape(), node.axis()).inner;
  std::optional view = repeated(emitter.elements(node.input(0)), entry, node.integer("times"));
  if (!view) view = repeated(emitter.view(node.input(0)), entry, node.integer("times"));
  if (!view) fail(ErrorKind::unsupported, describe_sources(node), " has too many axes. Merge some of them");
  emitter.define_elements(node, *view);
}

void lower_gather(Emitter& emitter, const Node& node) {
  if (const std::optional times = repeats_of(node)) {
    const int64_t entry = split_at(node.shape(), node.axis()).inner;
    if (const std::optional view = repeated(emitter.elements(node.input(0)), entry, *times))
      return emitter.define_elements(node, *view);
  }
  emitter.emit(node, step_like(node), {emitter.view(node.input(0)), emitter.rows(node.input(1))},
               emitter.destination(node));
}

void lower_gather_elements(Emitter& emitter, const Node& node) {
  const View data = emitter.view(node.input(0));
  const Type type = node.type.with(node.axis(), node.input(0)->type.dim(node.axis()));
  emitter.emit(node, step_like(node), {emitter.spread(data, type), emitter.view(node.input(1))},
               emitter.destination(node));
}

void lower_scatter(Emitter& emitter, const Node& node) {
  const View output = emitter.destination(node);
  emitter.copy(node, emitter.view(node.input(0)), output);
  emitter.emit(node, step_like(node), {emitter.view(node.input(1)), emitter.view(node.input(2))}, output);
}

void lower_reduce(Emitter& emitter, const Node& node) {
  if (node.is(ops::kReduce) && node.dtype() == DType::f32)
    return lower_directly(emitter, node, node.inputs, 1);
  const steps::Fold fold{{{{}, node.axis()}, ops::reduction_of(node)}, node.is(ops::kScan)};
  emitter.emit(node, fold, {emitter.view(node.input(0))}, emitter.destination(node), node.op->name);
}

/// The kernel works on rows, so another axis is moved to the end and back.
void lower_softmax(Emitter& emitter, const Node& node) {
  const Shape order = order_moving(node.rank(), node.axis(), node.rank() - 1);
  View input = transposed(emitter.view(node.input(0)), order);
  if (!has_rows(input)) input = emitter.copy_of(node, input);
  const std::optional<View>& wished = emitter.wish_for(node);
  View output = wished && has_rows(transposed(*wished, order)) ? transposed(*wished, order)
                                                               : emitter.buffer(node.dtype(), input);
  output.lengths = input.lengths;
  emitter.emit(node, steps::Softmax(), {input}, output);
  emitter.define(node, transposed(output, inverse_order(order)));
}

/// Only the weights may be strided.
void lower_sampled_sum(Emitter& emitter, const Node& node) {
  std::vector<View> inputs;
  for (const Node* input : node.inputs)
    inputs.push_back(inputs.size() % 3 == 2 ? emitter.view(input) : emitter.rows(input));
  emitter.emit(node, step_like(node), inputs, emitter.destination(node));
}

void lower_any_at_least(Emitter& emitter, const Node& node) {
  emitter.emit(node, step_like(node), {emitter.rows(node.input(0)), emitter.dense_constant(node.input(1))},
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
    {&ops::kUnflatten, lower_reshape},
    {&ops::kCrop, lower_crop},
    {&ops::kRepeat, lower_repeat},
    {&ops::kLimit, lower_limit},
    {&ops::kConform, lower_limit},
    {&ops::kUnlimit, lower_unlimit},
    {&ops::kAppend, lower_append},
    {&ops::kGatherElements, lower_gather_elements},
    {&ops::kScatter, lower_scatter},
    {&ops::kSampledSum, lower_sampled_sum},
    {&ops::kAnyAtLeast, lower_any_at_least},
});

}  // namespace

std::vector<View> places_of_parts(Emitter& emitter, const Node& concat, const View& whole) {
  const int64_t axis = concat.axis();
  std::vector<View> places;
  View rest = whole;
  for (const Node* part : concat.inputs) {
    places.push_back(emitter.with_lengths(sliced(rest, axis, 0, part->shape()[axis]), part->type));
    rest = emitter.advanced(rest, axis, part->type.dim(axis));
  }
  return places;
}

bool only_renames_a_size(Emitter& emitter, const Node& node) {
  return node.is(ops::kConform) && node.shape() == node.input(0)->shape() &&
         emitter.slots().is_foreseen(node.type.dim(node.axis())) &&
         emitter.slots().is_foreseen(node.input(0)->type.dim(node.axis()));
}

void emit_node(Emitter& emitter, const Node& node) {
  if (node.op->function) return lower_function(emitter, node, node);
  if (const Lowering lowering = node.op->lowering.value; lowering.is_direct)
    return lower_directly(emitter, node, node.inputs, lowering.inputs_with_rows);
  const auto* rule = std::ranges::find(kRules, node.op, &Rule::op);
  ensure(rule != kRules.end(), "no step computes ", node.op->name);
  rule->lower(emitter, node);
}

}  // namespace intaglio::lower
