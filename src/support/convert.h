// Conversions between element types, with every case defined so that CPUs agree.
#pragma once

#include <cmath>
#include <limits>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// As static_cast, except that a float saturates on its way to an integer, and NaN becomes 0.
template <class To, class From>
To convert_element(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  if constexpr (std::is_floating_point_v<From> && std::is_floating_point_v<To> && !std::is_same_v<From, To>) {
    if (std::isnan(value)) return std::numeric_limits<To>::quiet_NaN();
  }
  return static_cast<To>(value);
}

float half_to_float(uint16_t bits);
float bfloat_to_float(uint16_t bits);
/// Both narrowing conversions round to nearest, ties to even.
uint16_t float_to_half(float value);
uint16_t float_to_bfloat(float value);

/// Converts `count` elements. The buffers must not overlap.
void convert_elements(const std::byte* from, DType from_dtype, std::byte* to, DType to_dtype, int64_t count);

Tensor convert(const Tensor& tensor, DType dtype);

/// The elements of a tensor of any type, as T.
template <class T>
std::vector<T> to_vector(const Tensor& tensor) {
  std::vector<T> values(tensor.size());
  convert_elements(tensor.bytes().data(), tensor.dtype(), reinterpret_cast<std::byte*>(values.data()),
                   dtype_of<T>(), tensor.size());
  return values;
}

}  // namespace intaglio
