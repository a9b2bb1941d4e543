#include "quantize/weights.h"

#include <cmath>

#include "base/shape.h"

namespace intaglio::quantize {

QuantizedFilter quantize_filter(const Node& conv, std::span<const Scale> input_scales, DType codes) {
  const Tensor& weights = *conv.input(1)->value;
  const int64_t outputs = weights.shape().front();
  const int64_t channels = weights.shape().back();
  const int64_t depth = weights.size() / outputs;
  const int64_t group_outputs = outputs / conv.integer("groups");
  QuantizedFilter filter{Tensor(DType::i8, weights.shape()), *conv.input(2)->value,
                         Tensor(DType::f32, {outputs})};

  std::vector<double> folded(depth);
  for (int64_t output = 0; output < outputs; ++output) {
    const std::span scales = input_scales.subspan(output / group_outputs * channels, channels);
    const std::span real = weights.values<float>().subspan(output * depth, depth);
    double largest = 0;
    for (int64_t k = 0; k < depth; ++k) {
      folded[k] = double{real[k]} * scales[k % channels].step;
      largest = std::max(largest, std::fabs(folded[k]));
    }
    const auto multiplier = static_cast<float>(std::clamp(largest / 127, 0x1p-120, 0x1p120));

    const std::span rounded = filter.weights.values<int8_t>().subspan(output * depth, depth);
    int64_t sum_at_zero = 0;
    for (int64_t k = 0; k < depth; ++k) {
      rounded[k] = static_cast<int8_t>(std::clamp(std::nearbyint(folded[k] / multiplier), -127.0, 127.0));
      sum_at_zero += int64_t{rounded[k]} * scales[k % channels].zero_point;
    }
    filter.multipliers.values<float>()[output] = multiplier;
    float& bias = filter.biases.values<float>()[output];
    bias = static_cast<float>(bias - double{multiplier} * static_cast<double>(sum_at_zero));
  }
  filter.chunk = safe_chunk(filter.weights, codes);
  return filter;
}

int64_t safe_chunk(const Tensor& weights, DType codes) {
  const int64_t budget = INT32_MAX / (codes == DType::u8 ? UINT8_MAX : -int64_t{INT16_MIN});
  const std::span values = weights.values<int8_t>();
  const int64_t depth = weights.size() / weights.shape().front();
  const auto is_safe = [&](int64_t chunk) {
    for (int64_t filter = 0; filter < weights.size(); filter += depth) {
      for (int64_t first = 0; first < depth; first += chunk) {
        int64_t magnitude = 0;
        for (const int8_t weight : values.subspan(filter + first, std::min(chunk, depth - first)))
          magnitude += std::abs(weight);
        if (magnitude > budget) return false;
      }
    }
    return true;
  };
  if (is_safe(depth)) return 0;
  for (int64_t parts = 2;; parts += ceil_div(parts, 4)) {
    if (const int64_t chunk = round_up(ceil_div(depth, parts), 4); is_safe(chunk)) return chunk;
  }
}

}  // namespace intaglio::quantize
