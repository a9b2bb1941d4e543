#include "compiler/quantize/weights/chunks.h"

#include <cmath>

#include "support/shape.h"

namespace intaglio::quantize {

int64_t safe_chunk(const Tensor& weights, const QuantizedType& codes) {
  const int64_t budget = magnitude_budget(codes);
  const std::span values = weights.values<int8_t>();
  const int64_t depth = weights.size() / weights.shape().front();
  const auto is_safe = [&](int64_t chunk) {
    for (int64_t output = 0; output < weights.size(); output += depth) {
      for (int64_t first = 0; first < depth; first += chunk) {
        int64_t magnitude = 0;
        for (const int8_t weight : values.subspan(output + first, std::min(chunk, depth - first)))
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
