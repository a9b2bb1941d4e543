#include "runtime/binding.h"

namespace intaglio::runtime {

Binding::Binding(std::shared_ptr<const PreparedProgram> prepared, const Memory& memory)
    : prepared_(std::move(prepared)), memory_(memory) {
  size_t count = 0;
  for (const Step& step : program().steps) count += 1 + step.inputs.size() + step.epilogue.operands.size();
  operands_.reserve(count);
  for (const Step& step : program().steps) {
    const size_t first = operands_.size();
    add_operand(step.output);
    for (const View& view : step.inputs) add_operand(view);
    for (const View& view : step.epilogue.operands) add_operand(view);
    const bool have_lengths = std::ranges::any_of(std::span(views_).subspan(first),
                                                  [](const View* view) { return !view->lengths.empty(); });
    steps_.push_back({first, step.inputs.size(), operands_.size() - first, have_lengths});
  }
}

void Binding::add_operand(const View& view) {
  Operand operand{.element_bytes = size_of(view.dtype), .rank = static_cast<int>(view.shape.size())};
  std::ranges::copy(view.shape, operand.sizes.begin());
  std::ranges::copy(view.strides, operand.strides.begin());
  if (view.space == Space::arena) {
    operand.data = memory_.arena + view.offset;
  } else if (view.space == Space::constants) {
    // The verifier has shown that no step writes to constants or inputs.
    operand.data = const_cast<std::byte*>(memory_.constants) + view.offset;
  } else if (view.space == Space::lengths) {
    operand.data = reinterpret_cast<std::byte*>(memory_.lengths.data()) + view.offset;
  } else {
    external_.push_back(operands_.size());
  }
  operands_.push_back(operand);
  views_.push_back(&view);
}

void Binding::set_buffers(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs) {
  for (const size_t index : external_) {
    const View* view = views_[index];
    void* buffer =
        view->space == Space::input ? const_cast<void*>(inputs[view->index].data) : outputs[view->index].data;
    // An empty tensor may have no memory, and C++ allows no offset from null.
    if (buffer == nullptr) buffer = memory_.arena;
    operands_[index].data = static_cast<std::byte*>(buffer) + view->offset;
  }
}

void Binding::resolve(const View& view, Operand& operand) const {
  for (size_t axis = 0; axis < view.lengths.size(); ++axis) {
    if (view.is_bounded(axis))
      operand.sizes[axis] = std::clamp<int64_t>(memory_.lengths[view.lengths[axis]], 0, view.shape[axis]);
  }
  if (!is_packed_in_each_run(program(), view)) return;
  for (int axis = operand.rank - 1; axis > 0; --axis)
    operand.strides[axis - 1] = operand.strides[axis] * operand.sizes[axis];
}

void Binding::run_step(size_t index, Workers& workers) {
  const auto [first, inputs, all, have_lengths] = steps_[index];
  const std::span operands = std::span(operands_).subspan(first, all);
  for (size_t place = 0; have_lengths && place < all; ++place)
    resolve(*views_[first + place], operands[place]);
  if (element_count(operands[0].shape()) == 0 &&
      !std::visit([](const auto& kind) { return kind.kRunsWhenEmpty; }, program().steps[index].kind))
    return;
  prepared_->operations[index]->run({.inputs = operands.subspan(1, inputs),
                                     .output = operands[0],
                                     .epilogue_operands = operands.subspan(1 + inputs),
                                     .workers = workers});
}

}  // namespace intaglio::runtime
