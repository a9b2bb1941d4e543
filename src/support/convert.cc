#include "support/convert.h"

#include <algorithm>
#include <bit>

#include "support/dtype.h"
#include "support/elementwise.h"

namespace intaglio {
namespace {

struct Half {
  uint16_t bits;
};
struct BFloat {
  uint16_t bits;
};

template <class Function>
void visit_stored_type(DType dtype, Function function) {
  if (dtype == DType::f16) return function(Half{});
  if (dtype == DType::bf16) return function(BFloat{});
  visit_dtype(dtype, function);
}

template <class T>
auto read(const T* element) {
  if constexpr (std::is_same_v<T, Half>) {
    return half_to_float(element->bits);
  } else if constexpr (std::is_same_v<T, BFloat>) {
    return bfloat_to_float(element->bits);
  } else if constexpr (std::is_same_v<T, bool>) {
    // A file may hold any byte here.
    const uint8_t byte = *reinterpret_cast<const uint8_t*>(element);
    return std::min<uint8_t>(byte, 1);
  } else {
    return *element;
  }
}

template <class T>
auto stored_as(auto value) {
  if constexpr (std::is_same_v<T, Half>) {
    return float_to_half(static_cast<float>(value));
  } else if constexpr (std::is_same_v<T, BFloat>) {
    return float_to_bfloat(static_cast<float>(value));
  } else if constexpr (std::is_same_v<T, bool>) {
    return static_cast<uint8_t>(value != 0);
  } else {
    return convert_element<T>(value);
  }
}

uint32_t shift_right_to_even(uint32_t bits, uint32_t count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

}  // namespace

float half_to_float(uint16_t bits) {
  const int exponent = (bits >> 10U) & 31;
  const int fraction = bits & 1023;
  float magnitude =
      std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

float bfloat_to_float(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16U); }

uint16_t float_to_half(float value) {
  if (std::isnan(value)) return 0x7e00;
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const float magnitude = std::fabs(value);
  if (magnitude >= 65520.0F) return sign | 0x7c00U;
  if (magnitude < 0x1p-14F) return sign | static_cast<uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  constexpr uint32_t kBiasDifference = (127U - 15U) << 23U;
  return sign | shift_right_to_even(std::bit_cast<uint32_t>(magnitude) - kBiasDifference, 13);
}

uint16_t float_to_bfloat(float value) {
  return std::isnan(value) ? 0x7fc0 : shift_right_to_even(std::bit_cast<uint32_t>(value), 16);
}

void convert_elements(const std::byte* from, DType from_dtype, std::byte* to, DType to_dtype, int64_t count) {
  visit_stored_type(from_dtype, [&]<class From>(From) {
    visit_stored_type(to_dtype, [&]<class To>(To) {
      const auto converted = [first = reinterpret_cast<const From*>(from)](int64_t i) {
        return stored_as<To>(read(first + i));
      };
      fill_elementwise(reinterpret_cast<decltype(converted(0))*>(to), count, converted);
    });
  });
}

Tensor convert(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor result(dtype, tensor.shape());
  convert_elements(tensor.bytes().data(), tensor.dtype(), result.bytes().data(), dtype, tensor.size());
  return result;
}

}  // namespace intaglio
