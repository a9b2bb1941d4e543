#include "lower/emitter.h"

#include "base/aligned_buffer.h"
#include "base/shape.h"
#include "lower/arena.h"
#include "lower/views.h"

namespace intaglio::lower {
namespace {

View dense_view(Space space, size_t index, DType dtype, const Shape& shape) {
  return {space, static_cast<uint32_t>(index), 0, dtype, shape, dense_strides(shape)};
}

template <class Visit>
void for_each_arena_view(Step& step, Visit visit) {
  for (const std::span<View> views :
       {std::span(step.inputs), std::span(&step.output, 1), std::span(step.formula.operands)}) {
    for (View& view : views) {
      if (view.space == Space::arena) visit(view);
    }
  }
}

}  // namespace

Emitter::Emitter(const Graph& graph) : views_(graph.nodes().size()), wishes_(graph.nodes().size()) {
  Program& program = result_.program;
  for (const Node* input : graph.inputs()) {
    define(*input, dense_view(Space::input, program.inputs.size(), input->dtype(), input->shape()));
    program.inputs.push_back({input->name, input->dtype(), input->shape()});
  }
  for (const auto& [name, value] : graph.outputs())
    program.outputs.push_back({name, value->dtype(), value->shape()});
}

View Emitter::output(size_t index) const {
  const TensorSpec& spec = result_.program.outputs[index];
  return dense_view(Space::output, index, spec.dtype, spec.shape);
}

View Emitter::view(const Node* value) {
  if (!views_[value->id] && value->is_constant()) define(*value, constant(*value->value));
  ensure(views_[value->id].has_value(), "a ", value->op->name, " is read before it is computed");
  return *views_[value->id];
}

View Emitter::rows(const Node* value) {
  if (!has_rows(view(value))) define(*value, copy_of(*value, view(value)));
  return view(value);
}

void Emitter::define(const Node& value, View view) { views_[value.id] = std::move(view); }

View Emitter::buffer(DType dtype, const Shape& shape) {
  buffer_bytes_.push_back(element_count(shape) * size_of(dtype));
  return dense_view(Space::arena, buffer_bytes_.size() - 1, dtype, shape);
}

View Emitter::constant(const Tensor& tensor) {
  std::vector<std::byte>& constants = result_.constants;
  View view = dense_view(Space::constants, 0, tensor.dtype(), tensor.shape());
  view.offset = round_up(std::ssize(constants), std::ssize(tensor.bytes()) < kAlignment ? 8 : kAlignment);
  constants.resize(view.offset);
  constants.insert(constants.end(), tensor.bytes().begin(), tensor.bytes().end());
  return view;
}

void Emitter::wish(const Node& value, View place) {
  if (!wishes_[value.id]) wishes_[value.id] = std::move(place);
}

View Emitter::destination(const Node& value) {
  const std::optional<View>& wished = wish_for(value);
  define(value, wished && has_rows(*wished) ? *wished : buffer(value.dtype(), value.shape()));
  return view(&value);
}

Step& Emitter::emit(const Node& node, std::string kind, std::vector<View> inputs, View output,
                    Parameters parameters, std::string_view op) {
  Step step{.kind = std::move(kind),
            .inputs = std::move(inputs),
            .output = std::move(output),
            .parameters = std::move(parameters),
            .sources = node.sources};
  step.op = op.empty() ? step.kind : op;
  step.precision = precision_name(step.inputs.empty() ? step.output.dtype : step.inputs[0].dtype);
  return result_.program.steps.emplace_back(std::move(step));
}

void Emitter::copy(const Node& node, const View& from, const View& to, std::string_view op) {
  if (!same_elements(from, to) && element_count(to.shape) > 0) emit(node, "copy", {from}, to, {}, op);
}

View Emitter::copy_of(const Node& node, const View& view) {
  View dense = buffer(view.dtype, view.shape);
  copy(node, view, dense);
  return dense;
}

Lowered Emitter::finish() {
  std::vector<Step>& steps = result_.program.steps;
  std::vector<Lifetime> lifetimes(buffer_bytes_.size(), {.bytes = 0, .first = std::ssize(steps), .last = -1});
  for (int64_t time = 0; time < std::ssize(steps); ++time) {
    for_each_arena_view(steps[time], [&](const View& view) {
      lifetimes[view.index] = {buffer_bytes_[view.index], std::min(lifetimes[view.index].first, time), time};
    });
  }
  const ArenaPlan plan = plan_arena(lifetimes);
  for (Step& step : steps) {
    for_each_arena_view(step, [&](View& view) { view.offset += plan.offsets[std::exchange(view.index, 0)]; });
  }
  result_.program.arena_bytes = plan.bytes;
  return std::move(result_);
}

std::string precision_name(DType dtype) {
  if (dtype == DType::u8) return "int8";
  return dtype == DType::f32 ? "float" : text(dtype);
}

}  // namespace intaglio::lower
