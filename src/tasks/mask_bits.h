// The masks that are scored. They have a bit for each pixel, since a photograph may have a hundred of them.
#pragma once

#include "numerics/framing.h"

namespace intaglio::tasks {

/// Among findings or labels, this is a uint64 tensor with a row of words for each object.
inline constexpr const char* kMaskBits = "mask_bits";

/// Paints masks that start empty.
class MaskBits {
 public:
  MaskBits(int64_t count, Extent photograph)
      : width_(photograph.width),
        words_((photograph.width * photograph.height + kWordBits - 1) / kWordBits),
        tensor_(DType::u64, {count, words_}),
        bits_(tensor_.values<uint64_t>()) {}

  /// The pixel must be inside the photograph.
  void set(int64_t object, int64_t x, int64_t y) {
    const int64_t pixel = y * width_ + x;
    bits_[object * words_ + pixel / kWordBits] |= uint64_t{1} << (pixel % kWordBits);
  }
  Tensor finish() && { return std::move(tensor_); }

 private:
  static constexpr int64_t kWordBits = 64;

  int64_t width_;
  int64_t words_;
  Tensor tensor_;
  std::span<uint64_t> bits_;
};

inline std::span<const uint64_t> mask_words(const Tensor& bits, size_t object) {
  return bits.values<uint64_t>().subspan(object * bits.shape()[1], bits.shape()[1]);
}

}  // namespace intaglio::tasks
