#pragma once

#include "intaglio/tensor.hpp"
#include "support/dtype.h"
#include "support/fail.h"

namespace intaglio {

/// The integer codes that one operand is rounded to.
struct QuantizedType {
  int bits;
  int32_t min;
  int32_t max;
  /// The element type that holds the codes, which may have a wider range than they use.
  DType storage;

  /// How many times the scale fits between the lowest and the highest code.
  [[nodiscard]] constexpr int32_t intervals() const { return max - min; }
  /// The zero point of a symmetric range. Frameworks with signed codes count from here.
  [[nodiscard]] constexpr int32_t middle() const { return (min + max + 1) / 2; }
  [[nodiscard]] constexpr int32_t largest_magnitude() const { return std::max(-min, max); }
  /// Whether the rounding error is so small that bits are better spent on headroom than on precision.
  [[nodiscard]] constexpr bool has_spare_bits() const { return bits >= 12; }

  bool operator==(const QuantizedType&) const = default;
};

inline constexpr QuantizedType kUint8Activations{8, 0, UINT8_MAX, DType::u8};
inline constexpr QuantizedType kInt16Activations{16, INT16_MIN, INT16_MAX, DType::i16};
/// Weights are symmetric, so they leave the lowest code out.
inline constexpr QuantizedType kInt8Weights{8, -INT8_MAX, INT8_MAX, DType::i8};
inline constexpr QuantizedType kInt16Weights{16, -INT16_MAX, INT16_MAX, DType::i16};

/// The element type that holds the codes once `middle()` is subtracted from them.
inline DType signed_storage(const QuantizedType& type) {
  return type.storage == DType::u8 ? DType::i8 : type.storage;
}

/// The full range of a storage type. Quantization in a graph or a program saturates at its ends.
inline QuantizedType codes_of(DType storage) {
  for (const QuantizedType& type :
       {kUint8Activations, kInt16Activations, QuantizedType{8, INT8_MIN, INT8_MAX, DType::i8}}) {
    if (type.storage == storage) return type;
  }
  fail(ErrorKind::invalid_model, storage, " holds no codes");
}

}  // namespace intaglio
