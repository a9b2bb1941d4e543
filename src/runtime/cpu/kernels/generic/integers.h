// The commonest functions of integers and booleans. The compiler vectorizes them for the instruction set V.
#pragma once

#include "runtime/cpu/kernels/kernels.h"
#include "support/elementwise.h"

namespace intaglio::kernels {

/// Booleans are bytes, of which any but zero is true.
template <class V, class T, bool kIsBoolean, Function kFunction>
[[gnu::flatten]] void map_integers(const IntegerArgs& args) {
  using enum Function;
  using Wrapping = std::make_unsigned_t<std::common_type_t<T, int>>;
  const auto read = [](const void* operand, int64_t i) {
    const T value = static_cast<const T*>(operand)[i];
    return kIsBoolean ? static_cast<T>(value != 0) : value;
  };
  fill_elementwise(static_cast<T*>(args.output), args.count,
                   [read, a = args.inputs[0], b = args.inputs[1], c = args.inputs[2]](int64_t i) -> T {
                     const T x = read(a, i);
                     const T y = read(b, i);
                     const T z = read(c, i);
                     if constexpr (kFunction == identity) return x;
                     if constexpr (kFunction == mul)
                       return static_cast<Wrapping>(x) * static_cast<Wrapping>(y);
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

template <class V, class T, bool kIsBoolean, Function... kFunctions>
IntegerKernel integer_kernel_among(Function function) {
  IntegerKernel found = nullptr;
  ((found = function == kFunctions ? map_integers<V, T, kIsBoolean, kFunctions> : found), ...);
  return found;
}

template <class V, class T>
IntegerKernel kernel_for_numbers(Function function) {
  using enum Function;
  return integer_kernel_among<V, T, false, mul, equal, less, less_equal, select>(function);
}

template <class V>
IntegerKernel integer_kernel(Function function, DType dtype) {
  using enum Function;
  switch (dtype) {
    case DType::u8: return kernel_for_numbers<V, uint8_t>(function);
    case DType::i16: return kernel_for_numbers<V, int16_t>(function);
    case DType::i32: return kernel_for_numbers<V, int32_t>(function);
    case DType::i64: return kernel_for_numbers<V, int64_t>(function);
    case DType::boolean:
      return integer_kernel_among<V, uint8_t, true, identity, min, max, equal, select, bit_and, bit_or,
                                  bit_xor>(function);
    default: return nullptr;
  }
}

}  // namespace intaglio::kernels
