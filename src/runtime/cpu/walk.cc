#include "runtime/cpu/walk.h"

#include <ranges>

namespace intaglio::runtime {

Walk::Walk(std::span<const int64_t> shape, std::span<const int64_t* const> strides)
    : operands_(strides.size()) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    count_ *= size;
    if (size == 1) continue;
    bool merges = rank_ > 0;
    for (size_t k = 0; merges && k < operands_; ++k) merges = run_strides()[k] == strides[k][axis] * size;
    if (!merges) axes_[rank_++].size = 1;
    Axis& last = axes_[rank_ - 1];
    last.size *= size;
    for (size_t k = 0; k < operands_; ++k) last.strides[k] = strides[k][axis];
  }
  if (rank_ == 0) split_runs();
}

void Walk::drop_runs() {
  count_ /= std::max<int64_t>(run_length(), 1);
  if (--rank_ == 0) split_runs();
}

void Walk::split_runs() { axes_[rank_++] = {.size = 1, .strides = {}}; }

void Walk::lengthen_runs() {
  constexpr int64_t kLong = 32;
  const auto inner_first = std::span(axes_).first(rank_) | std::views::reverse;
  std::swap(*std::ranges::max_element(inner_first, {},
                                      [=](const Axis& axis) { return std::min(axis.size, kLong); }),
            inner_first.front());
}

Walk::Offsets Walk::offsets(int64_t position) const {
  // Only the operands in use are set, since clearing all would take longer than the rest.
  Offsets result;
  const int64_t run = rank_ == 1 || position == 0 ? 0 : position / run_length();
  for (size_t k = 0; k < operands_; ++k) result[k] = (position - run * run_length()) * run_strides()[k];
  position = run;
  for (int axis = rank_ - 2; position > 0; --axis) {
    const auto& [size, strides] = axes_[axis];
    const int64_t outer = axis == 0 ? 0 : position / size;
    for (size_t k = 0; k < operands_; ++k) result[k] += (position - outer * size) * strides[k];
    position = outer;
  }
  return result;
}

}  // namespace intaglio::runtime
