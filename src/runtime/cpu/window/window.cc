#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

Window::Window(const Preparation& preparation, std::span<const int64_t> kernel) {
  constexpr int64_t kLargest = 1 << 20;
  const View& input = preparation.input(0);
  const View& output = preparation.step.output;
  const size_t rank = kernel.size();
  require_rows(input);
  require(rank <= 3 && output.shape.size() == input.shape.size(), "its window has a wrong rank");
  if (rank == 0) {
    require_same_but(input, output, std::ssize(input.shape) - 1);
    return;
  }
  require(input.shape.size() == rank + 2 && output.shape[0] == input.shape[0],
          "its input and output do not fit");

  const Shape& strides = preparation.parameters("strides", rank, 1, kLargest);
  const Shape& dilations = preparation.parameters("dilations", rank, 1, kLargest);
  const Shape& pads = preparation.parameters("pads", rank, 0, kLargest);
  // A stride that is never taken may be large enough to overflow.
  const bool is_empty = element_count(input.shape) == 0;
  const std::array axes = {&depth, &height, &width};
  for (size_t i = 0; i < rank; ++i) {
    require(!output.is_bounded(i + 1), "a spatial axis is bounded");
    require(kernel[i] >= 1 && kernel[i] <= kLargest, "its kernel size is out of range");
    *axes[3 - rank + i] = {input.shape[i + 1],
                           output.shape[i + 1],
                           kernel[i],
                           strides[i],
                           dilations[i],
                           pads[i],
                           is_empty || input.shape[i + 1] == 1 ? 0 : input.strides[i + 1]};
  }
}

bool Window::is_pointwise() const {
  return std::ranges::all_of(std::array{&depth, &height, &width}, [](const WindowAxis* axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->pad == 0 && axis->input == axis->output;
  });
}

}  // namespace intaglio::runtime
