// Whether quantization enforces the bound of a clamp before it, by saturating there or earlier.
#pragma once

#include <cmath>

#include "numerics/quantized_type.h"

namespace intaglio {

/// The code of a value before it saturates.
inline float unsaturated_code(float value, float inverse_scale, float zero_point) {
  return std::nearbyint(value * inverse_scale) + zero_point;
}

inline bool saturates_below(float bound, float inverse_scale, float zero_point, const QuantizedType& codes) {
  return inverse_scale > 0 &&
         unsaturated_code(bound, inverse_scale, zero_point) <= static_cast<float>(codes.min);
}

inline bool saturates_above(float bound, float inverse_scale, float zero_point, const QuantizedType& codes) {
  return inverse_scale > 0 &&
         unsaturated_code(bound, inverse_scale, zero_point) >= static_cast<float>(codes.max);
}

}  // namespace intaglio
