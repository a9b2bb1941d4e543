#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

Window::Window(const Step& step, const steps::Windowed& kind, std::span<const int64_t> kernel) {
  const View& input = step.input(0);
  const View& output = step.output;
  const size_t rank = kernel.size();
  // A stride that is never taken may be large enough to overflow.
  const bool is_empty = element_count(input.shape) == 0;
  const std::array axes = {&depth, &height, &width};
  for (size_t i = 0; i < rank; ++i) {
    *axes[3 - rank + i] = {input.shape[i + 1],
                           output.shape[i + 1],
                           kernel[i],
                           kind.strides[i],
                           kind.dilations[i],
                           kind.pads[i],
                           is_empty || input.shape[i + 1] == 1 ? 0 : input.strides[i + 1]};
  }
}

bool Window::is_pointwise() const {
  return std::ranges::all_of(std::array{&depth, &height, &width}, [](const WindowAxis* axis) {
    return axis->kernel == 1 && axis->stride == 1 && axis->pad == 0 && axis->input == axis->output;
  });
}

}  // namespace intaglio::runtime
