#include "base/shape.h"
#include "onnx/importer.h"
#include "onnx/importers/window.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Turns ceil_mode into padding at the end. A window that would start in that padding is dropped.
Window with_ceil_mode(const Call& call, Window window) {
  for (int64_t axis = 0; call.flag("ceil_mode") && axis < window.rank(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t input_end = window.pads[axis] + call.input(0)->shape()[axis + 2];
    int64_t& end_pad = window.pads[window.rank() + axis];
    int64_t last_start = round_up(std::max<int64_t>(input_end + end_pad - window.extent(axis), 0), stride);
    if (last_start >= input_end && last_start > 0) last_start -= stride;
    end_pad = std::max<int64_t>(last_start + window.extent(axis) - input_end, 0);
  }
  return window;
}

Window pool_window(const Call& call) {
  return read_window(call, call.input(0)->shape(), call.get<Shape>("kernel_shape"));
}

Results max_pool(const Call& call) {
  Node* x = channels_last(call.input(0));
  return channels_first(
      cast(pool(cast(x, DType::f32), Reduction::max, with_ceil_mode(call, pool_window(call))), x->dtype()));
}

/// How many taps of each window along `axis` count. Padding that ceil_mode added never does.
std::vector<float> tap_counts(const Window& window, int64_t axis, int64_t size, int64_t outputs,
                              bool count_padding) {
  const int64_t begin = count_padding ? 0 : window.pads[axis];
  const int64_t end = window.pads[axis] + size + (count_padding ? window.pads[window.rank() + axis] : 0);
  std::vector<float> counts(outputs);
  for (int64_t output = 0; output < outputs; ++output) {
    for (int64_t tap = 0; tap < window.kernel[axis]; ++tap) {
      const int64_t place = output * window.strides[axis] + tap * window.dilations[axis];
      counts[output] += place >= begin && place < end ? 1 : 0;
    }
  }
  return counts;
}

Results average_pool(const Call& call) {
  const Window window = pool_window(call);
  Node* x = channels_last(call.input(0));
  Node* sums = pool(x, Reduction::sum, with_ceil_mode(call, window));
  Node* divisors = filled(call.graph(), DType::f32, {}, 1);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    Shape shape(x->rank(), 1);
    shape[axis + 1] = sums->shape()[axis + 1];
    const auto counts =
        tap_counts(window, axis, x->shape()[axis + 1], shape[axis + 1], call.flag("count_include_pad"));
    divisors = mul(divisors, call.graph().add_constant(Tensor(shape, counts)));
  }
  const std::optional uniform = divisors->uniform_value();
  return channels_first(uniform ? div(sums, *uniform) : div(sums, divisors));
}

}  // namespace

std::vector<Importer> pool_importers() {
  return {
      {"AveragePool", average_pool, Runs::in_float, "1 to 3 spatial axes"},
      {"MaxPool", max_pool, Runs::on_codes, "1 to 3 spatial axes; no indices"},
  };
}

}  // namespace intaglio::onnx
