// The commonest functions and conversions of integers and booleans. The compiler vectorizes them for the
// instruction set V.
#pragma once

#include "runtime/cpu/kernels/kernels.h"
#include "support/elementwise.h"

namespace intaglio::kernels {

/// A vector holds this many bytes, and so at most this many elements.
template <class V>
inline constexpr int64_t kVectorBytes = V::kLanes > 4 ? 4 * V::kLanes : 16;

/// Booleans are bytes, of which any but zero is true.
template <class T>
using StoredAs = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class V, class T>
[[gnu::always_inline]] inline StoredAs<T> element_at(const void* operand, int64_t i) {
  const StoredAs<T> value = static_cast<const StoredAs<T>*>(operand)[i];
  return std::is_same_v<T, bool> ? static_cast<StoredAs<T>>(value != 0) : value;
}

template <class V, class T, class Result, Function kFunction>
[[gnu::flatten]] void map_integers(const IntegerArgs& args) {
  using enum Function;
  using Wrapping = std::make_unsigned_t<std::common_type_t<T, int>>;
  fill_elementwise<kVectorBytes<V>>(
      static_cast<StoredAs<Result>*>(args.output), args.count,
      [a = args.inputs[0], b = args.inputs[1], c = args.inputs[2]](int64_t i) -> StoredAs<Result> {
        const auto x = element_at<V, T>(a, i);
        const auto y = element_at<V, T>(b, i);
        const auto z = element_at<V, T>(c, i);
        if constexpr (kFunction == mul) return static_cast<Wrapping>(x) * static_cast<Wrapping>(y);
        if constexpr (kFunction == min) return x < y ? x : y;
        if constexpr (kFunction == max) return x < y ? y : x;
        if constexpr (kFunction == equal) return x == y;
        if constexpr (kFunction == less) return x < y;
        if constexpr (kFunction == less_equal) return x <= y;
        if constexpr (kFunction == select) return x != 0 ? y : z;
        if constexpr (kFunction == bit_and) return x & y;
        if constexpr (kFunction == bit_or) return x | y;
        if constexpr (kFunction == bit_xor) return x ^ y;
      });
}

template <class V, class T, class Result, Function... kFunctions>
IntegerKernel integer_kernel_among(Function function) {
  IntegerKernel found = nullptr;
  ((found = function == kFunctions ? map_integers<V, T, Result, kFunctions> : found), ...);
  return found;
}

template <class V, class T>
IntegerKernel kernel_for_numbers(Function function, bool gives_booleans) {
  using enum Function;
  return gives_booleans ? integer_kernel_among<V, T, bool, equal, less, less_equal>(function)
                        : integer_kernel_among<V, T, T, mul, equal, less, less_equal, select>(function);
}

template <class V>
IntegerKernel integer_kernel(Function function, DType from, DType to) {
  using enum Function;
  const bool gives_booleans = to == DType::boolean;
  if (to != from && !gives_booleans) return nullptr;
  switch (from) {
    case DType::u8: return kernel_for_numbers<V, uint8_t>(function, gives_booleans);
    case DType::i16: return kernel_for_numbers<V, int16_t>(function, gives_booleans);
    case DType::i32: return kernel_for_numbers<V, int32_t>(function, gives_booleans);
    case DType::i64: return kernel_for_numbers<V, int64_t>(function, gives_booleans);
    case DType::boolean:
      return integer_kernel_among<V, bool, bool, min, max, equal, select, bit_and, bit_or, bit_xor>(function);
    default: return nullptr;
  }
}

/// One of the two types is bool.
template <class V, class From, class To>
[[gnu::flatten]] void convert_truths(const IntegerArgs& args) {
  fill_elementwise<kVectorBytes<V>>(
      static_cast<StoredAs<To>*>(args.output), args.count,
      [from = static_cast<const StoredAs<From>*>(args.inputs[0])](int64_t i) -> StoredAs<To> {
        if constexpr (std::is_same_v<From, bool>) {
          // Widening a number takes fewer instructions than widening the mask of a comparison.
          const uint8_t byte = from[i];
          return byte < 1 ? byte : uint8_t{1};
        } else {
          return from[i] != 0;
        }
      });
}

/// Saturates, and gives zero for NaN, as `convert_element` does.
template <class V>
[[gnu::flatten]] void truncate_to_int32(const IntegerArgs& args) {
  fill_elementwise(static_cast<int32_t*>(args.output), args.count,
                   [from = static_cast<const int32_t*>(args.inputs[0])](int64_t i) {
                     // The tests are on the bits, since a comparison of floats could trap and so is a branch.
                     constexpr int32_t kTwoToThe31 = 0x4f000000;
                     constexpr int32_t kInfinity = 0x7f800000;
                     const int32_t bits = from[i];
                     const int32_t magnitude = bits & INT32_MAX;
                     const int32_t fits = (magnitude - kTwoToThe31) >> 31;
                     const int32_t is_nan = (kInfinity - magnitude) >> 31;
                     const int32_t nearest_end = (bits >> 31) ^ INT32_MAX;
                     return static_cast<int32_t>(__builtin_bit_cast(float, bits& fits)) |
                            (nearest_end & ~(fits | is_nan));
                   });
}

template <class V, class T>
IntegerKernel truth_conversion(DType to) {
  return to == DType::boolean ? convert_truths<V, T, bool> : convert_truths<V, bool, T>;
}

template <class V>
IntegerKernel conversion_kernel(DType from, DType to) {
  if (from == DType::f32 && to == DType::i32) return truncate_to_int32<V>;
  if (from != DType::boolean && to != DType::boolean) return nullptr;
  switch (to == DType::boolean ? from : to) {
    case DType::u8: return truth_conversion<V, uint8_t>(to);
    case DType::i16: return truth_conversion<V, int16_t>(to);
    case DType::i32: return truth_conversion<V, int32_t>(to);
    case DType::i64: return truth_conversion<V, int64_t>(to);
    case DType::f32: return truth_conversion<V, float>(to);
    default: return nullptr;
  }
}

}  // namespace intaglio::kernels
