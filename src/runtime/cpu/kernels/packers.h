// The usual values of `Product::pack` and `Product::unpack`. They are compiled for every CPU, in packers.cc.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

/// Packs each panel as [word][column].
template <class Packed, int64_t kTileDepth>
int64_t pack_words(const Kernels& kernels, const Product& product, const StoredWeights& stored,
                   std::byte* packed);
template <class Packed, int64_t kTileDepth>
int64_t unpack_words(const Product& product, const std::byte* packed, const StoredWeights& stored);

inline constexpr int32_t kLargestInPlanes = 256 * INT8_MAX + INT8_MAX;

/// Packs int16 weights in words of four, as planes of signed bytes: for each four columns, their high bytes
/// and then their low ones. A weight is 256 * high + low, so none may exceed `kLargestInPlanes`.
int64_t pack_byte_planes(const Kernels& kernels, const Product& product, const StoredWeights& stored,
                         std::byte* packed);
int64_t unpack_byte_planes(const Product& product, const std::byte* packed, const StoredWeights& stored);

/// Packs for a narrow product, as [share of words][column][word].
int64_t pack_shares(const Kernels& kernels, const Product& product, const StoredWeights& stored,
                    std::byte* packed);

}  // namespace intaglio::kernels
