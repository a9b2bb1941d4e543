#pragma once

#include <optional>

#include "intaglio/tensor.hpp"
#include "support/fail.h"

namespace intaglio {

inline constexpr int kDTypeCount = static_cast<int>(DType::u64) + 1;

std::optional<DType> dtype_named(std::string_view numpy_name);

inline bool is_float(DType dtype) {
  return dtype == DType::f32 || dtype == DType::f16 || dtype == DType::bf16 || dtype == DType::f64;
}
inline bool is_integer(DType dtype) { return !is_float(dtype) && dtype != DType::boolean; }

/// Calls `function(T{})` with the C++ type of `dtype`. The 16-bit floats have none.
template <class Function>
decltype(auto) visit_dtype(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::f32: return function(float{});
    case DType::i64: return function(int64_t{});
    case DType::i32: return function(int32_t{});
    case DType::i16: return function(int16_t{});
    case DType::u16: return function(uint16_t{});
    case DType::i8: return function(int8_t{});
    case DType::u8: return function(uint8_t{});
    case DType::boolean: return function(bool{});
    case DType::f64: return function(double{});
    case DType::u32: return function(uint32_t{});
    case DType::u64: return function(uint64_t{});
    default: fail(ErrorKind::unsupported, "cannot compute in ", dtype, "; convert to float32 first");
  }
}

}  // namespace intaglio
