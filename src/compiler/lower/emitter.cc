#include "compiler/lower/emitter.h"

#include "compiler/lower/arena.h"
#include "compiler/lower/views.h"
#include "compiler/ops/sizes.h"
#include "support/aligned_buffer.h"
#include "support/characters.h"
#include "support/limits.h"
#include "support/shape.h"

namespace intaglio::lower {
namespace {

View dense_view(Space space, size_t index, DType dtype, const Shape& shape) {
  return {space, static_cast<uint32_t>(index), 0, dtype, shape, dense_strides(shape)};
}

/// Keeps one entry of each axis whose entries are all equal, so a canvas of zeros takes no room in the file.
Tensor without_repeats(Tensor tensor) {
  for (int64_t axis = 0; axis < std::ssize(tensor.shape()) && tensor.size() > 0; ++axis) {
    const auto [outer, size, inner] = split_at(tensor.shape(), axis);
    const int64_t entry = inner * size_of(tensor.dtype());
    std::vector<std::byte> firsts;
    for (int64_t block = 0; block < outer; ++block) {
      const std::byte* first = tensor.bytes().data() + block * size * entry;
      if (!std::equal(first + entry, first + size * entry, first)) break;
      firsts.insert(firsts.end(), first, first + entry);
    }
    Shape shape = tensor.shape();
    shape[axis] = 1;
    if (std::ssize(firsts) == outer * entry)
      tensor = Tensor(tensor.dtype(), shape, std::span<const std::byte>(firsts));
  }
  return tensor;
}

template <class Visit>
void for_each_arena_view(Step& step, Visit visit) {
  for (const std::span<View> views :
       {std::span(step.inputs), std::span(&step.output, 1), std::span(step.epilogue.operands)}) {
    for (View& view : views) {
      if (view.space == Space::arena) visit(view);
    }
  }
}

}  // namespace

Emitter::Emitter(const Graph& graph)
    : views_(graph.nodes().size()), wishes_(graph.nodes().size()), slots_(graph, result_.program) {
  Program& program = result_.program;
  for (const Node* input : graph.inputs()) {
    program.inputs.push_back({input->name, input->dtype(), input->shape(), input->type.bounded_axes()});
    program.inputs.back().multiples = ops::multiples_of(*input);
  }
  for (const auto& [name, value] : graph.outputs()) {
    program.outputs.push_back({name, value->dtype(), value->shape(), value->type.bounded_axes()});
    for (const int64_t axis : value->type.bounded_axes())
      program.output_lengths.push_back(*slots_.find(*value->type.dim(axis).length));
  }
}

View Emitter::input(size_t index) const {
  return densely(whole_view(result_.program, Space::input, index), slots_);
}

View Emitter::output(size_t index) const {
  return densely(whole_view(result_.program, Space::output, index), slots_);
}

View Emitter::with_lengths(View view, const Type& type) const {
  view.lengths.assign(type.is_static() ? 0 : type.rank(), -1);
  for (const int64_t axis : type.bounded_axes()) view.lengths[axis] = *slots_.find(*type.dim(axis).length);
  return view;
}

std::optional<View> Emitter::reshaped(const View& view, const View& like) const {
  return lower::reshaped(view, like, slots_);
}

View Emitter::spread(const View& view, const Type& type) const {
  View result = broadcast(view, type.shape());
  const View whole = outline(type);
  for (const int64_t axis : type.bounded_axes()) {
    if (!slots_.is_size(whole.lengths[axis])) continue;
    result.lengths.resize(type.rank(), -1);
    result.lengths[axis] = whole.lengths[axis];
  }
  return result;
}

View Emitter::advanced(const View& view, int64_t axis, Dim count) {
  if (element_count(view.shape) == 0) return view;
  return count.length == nullptr ? lower::advanced(view, axis, count.size)
                                 : lower::advanced(view, axis, 1, slots_.slot_of(count));
}

bool Emitter::is_foreseen(const Type& type) const {
  return std::ranges::all_of(type.dims(), [&](Dim dim) { return slots_.is_foreseen(dim); });
}

std::optional<View> Emitter::length_slot(const Node& value) const {
  const std::optional slot = slots_.find(value);
  if (!slot) return std::nullopt;
  return View{.space = Space::lengths, .offset = *slot * size_of(DType::i64), .dtype = DType::i64};
}

View Emitter::dense_constant(const Node* value) {
  ensure(value->is_constant(), "a kernel's weights are not constant");
  if (!dense_constants_.contains(value->id)) dense_constants_[value->id] = constant(*value->value);
  return dense_constants_[value->id];
}

View Emitter::view(const Node* value) {
  if (!views_[value->id] && value->is_constant())
    define(*value, broadcast(constant(without_repeats(*value->value)), value->shape()));
  if (const auto put_off = elements_.extract(value->id)) copy_elements(*value, put_off.mapped());
  ensure(views_[value->id].has_value(), "a ", value->op->name, " is read before it is computed");
  return *views_[value->id];
}

View Emitter::rows(const Node* value) {
  if (!has_rows(view(value)))
    define(*value, value->is_constant() ? dense_constant(value) : copy_of(*value, view(value)));
  return view(value);
}

void Emitter::define(const Node& value, View view) {
  views_[value.id] = with_lengths(std::move(view), value.type);
}

void Emitter::define_elements(const Node& value, const View& view) {
  if (const std::optional same = reshaped(view, outline(value.type))) return define(value, *same);
  const bool has_lengths =
      std::ranges::any_of(view.lengths, [&](int64_t slot) { return slot >= 0 && !slots_.is_size(slot); });
  if (wish_for(value) || has_lengths || !is_foreseen(value.type)) return copy_elements(value, view);
  elements_[value.id] = view;
}

View Emitter::elements(const Node* value) {
  return elements_.contains(value->id) ? elements_[value->id] : view(value);
}

void Emitter::copy_elements(const Node& value, const View& view) {
  const std::optional<View>& wished = wish_for(value);
  const View result = wished && reshaped(*wished, view) ? *wished : buffer(value.type);
  copy(value, view, *reshaped(result, view));
  define(value, result);
}

View Emitter::buffer(DType dtype, const View& like) {
  buffer_bytes_.push_back(element_count(like.shape) * size_of(dtype));
  View view = dense_view(Space::arena, buffer_bytes_.size() - 1, dtype, like.shape);
  view.lengths = like.lengths;
  return densely(view, slots_);
}

View Emitter::constant(const Tensor& tensor) {
  std::vector<std::byte>& constants = result_.constants;
  View view = dense_view(Space::constants, 0, tensor.dtype(), tensor.shape());
  view.offset = round_up(std::ssize(constants), std::ssize(tensor.bytes()) < kAlignment ? 8 : kAlignment);
  const std::string_view bytes = as_characters(tensor.bytes());
  const int64_t first =
      constant_offsets_.try_emplace({bytes.size(), std::hash<std::string_view>()(bytes)}, view.offset)
          .first->second;
  if (first != view.offset &&
      std::ranges::equal(tensor.bytes(), std::span(constants).subspan(first, bytes.size()))) {
    view.offset = first;
    return view;
  }
  constants.resize(view.offset);
  constants.insert(constants.end(), tensor.bytes().begin(), tensor.bytes().end());
  return view;
}

void Emitter::wish(const Node& value, View place) {
  if (!wishes_[value.id]) wishes_[value.id] = with_lengths(std::move(place), value.type);
}

View Emitter::destination(const Node& value) {
  const std::optional<View>& wished = wish_for(value);
  define(value, wished && has_rows(*wished) ? *wished : buffer(value.type));
  return view(&value);
}

Step& Emitter::emit(const Node& node, StepKind kind, std::vector<View> inputs, View output,
                    std::string_view op) {
  Step step{.kind = std::move(kind),
            .inputs = std::move(inputs),
            .output = std::move(output),
            .sources = node.sources};
  step.op = op.empty() ? step.kind.name() : op;
  step.precision = precision_name(step.inputs.empty() ? step.output.dtype : step.inputs[0].dtype);
  return result_.program.steps.emplace_back(std::move(step));
}

void Emitter::copy(const Node& node, const View& from, const View& to, std::string_view op) {
  if (!same_elements(from, to) && element_count(to.shape) > 0) emit(node, steps::Copy(), {from}, to, op);
}

View Emitter::copy_of(const Node& node, const View& view) {
  View dense = buffer(view.dtype, view);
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
  check_arena_size(plan.bytes);
  for (Step& step : steps) {
    for_each_arena_view(step, [&](View& view) { view.offset += plan.offsets[std::exchange(view.index, 0)]; });
  }
  result_.program.arena_bytes = plan.bytes;
  result_.program.metadata["live_bytes"] = text(plan.live_bytes);
  return std::move(result_);
}

std::string precision_name(DType dtype) {
  if (dtype == DType::u8) return "int8";
  return dtype == DType::f32 ? "float" : text(dtype);
}

}  // namespace intaglio::lower
