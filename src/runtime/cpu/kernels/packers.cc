#include "runtime/cpu/kernels/packers.h"

#include <cstring>
#include <numeric>

#include "runtime/cpu/kernels/panels.h"
#include "support/convert.h"

namespace intaglio::kernels {

namespace {

constexpr int64_t kPlaneBytes = 16;

/// Calls `visit` with the weights as a pointer to their own type, which is `Packed` or int8.
template <class Packed, class Visit>
void with_elements(const StoredWeights& stored, Visit visit) {
  if constexpr (std::is_integral_v<Packed>) {
    if (stored.dtype == DType::i8) return visit(reinterpret_cast<int8_t*>(stored.data));
  }
  visit(reinterpret_cast<Packed*>(stored.data));
}

int64_t panel_bytes(const Product& product, const StoredWeights& stored) {
  return round_up(stored.depth, product.tile_depth) * round_up(stored.columns, product.tile_columns) *
         size_of(product.weights);
}

}  // namespace

template <class Packed, int64_t kTileDepth>
int64_t pack_words(const Kernels& kernels, const Product& product, const StoredWeights& stored,
                   std::byte* packed) {
  with_elements<Packed>(stored, [&]<class T>(const T* elements) {
    pack_panels<Packed, kTileDepth, T>(kernels, product,
                                       {elements, stored.depth, stored.columns, 1, stored.column_stride},
                                       reinterpret_cast<Packed*>(packed));
  });
  return panel_bytes(product, stored);
}

template <class Packed, int64_t kTileDepth>
int64_t unpack_words(const Product& product, const std::byte* packed, const StoredWeights& stored) {
  const int64_t width = round_up(stored.columns, product.tile_columns);
  with_elements<Packed>(stored, [&]<class T>(T* elements) {
    for (int64_t column = 0; column < stored.columns; ++column) {
      for (int64_t k = 0; k < stored.depth; ++k)
        elements[column * stored.column_stride + k] = static_cast<T>(reinterpret_cast<const Packed*>(
            packed)[(k / kTileDepth * width + column) * kTileDepth + k % kTileDepth]);
    }
  });
  return panel_bytes(product, stored);
}

int64_t pack_byte_planes(const Kernels& kernels, const Product& product, const StoredWeights& stored,
                         std::byte* packed) {
  const int64_t bytes = pack_words<int16_t, 4>(kernels, product, stored, packed);
  for (std::byte* planes = packed; planes < packed + bytes; planes += 2 * kPlaneBytes) {
    std::array<int16_t, kPlaneBytes> weights{};
    std::memcpy(weights.data(), planes, sizeof weights);
    for (int64_t i = 0; i < kPlaneBytes; ++i) {
      planes[i] = static_cast<std::byte>((weights[i] + 128) >> 8);
      planes[kPlaneBytes + i] = static_cast<std::byte>(weights[i]);
    }
  }
  return bytes;
}

int64_t unpack_byte_planes(const Product& product, const std::byte* packed, const StoredWeights& stored) {
  std::vector<int16_t> weights(panel_bytes(product, stored) / 2);
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    const auto* high = reinterpret_cast<const int8_t*>(packed) + 2 * i - i % kPlaneBytes;
    weights[i] = static_cast<int16_t>(256 * high[0] + high[kPlaneBytes]);
  }
  return unpack_words<int16_t, 4>(product, reinterpret_cast<const std::byte*>(weights.data()), stored);
}

int64_t pack_shares(const Kernels& /*kernels*/, const Product& product, const StoredWeights& stored,
                    std::byte* packed) {
  const int64_t elements =
      product.tile_columns / std::gcd(stored.columns, product.tile_columns) * product.tile_depth;
  int64_t bytes = 0;
  for (int64_t k = 0; k < stored.depth; k += elements) {
    for (int64_t column = 0; column < stored.columns;
         ++column, bytes += elements * size_of(product.weights)) {
      convert_elements(stored.data + (column * stored.column_stride + k) * size_of(stored.dtype),
                       stored.dtype, packed + bytes, product.weights, std::min(elements, stored.depth - k));
    }
  }
  return bytes;
}

template int64_t pack_words<float, 1>(const Kernels&, const Product&, const StoredWeights&, std::byte*);
template int64_t unpack_words<float, 1>(const Product&, const std::byte*, const StoredWeights&);
template int64_t pack_words<int16_t, 2>(const Kernels&, const Product&, const StoredWeights&, std::byte*);
template int64_t unpack_words<int16_t, 2>(const Product&, const std::byte*, const StoredWeights&);
template int64_t pack_words<int8_t, 4>(const Kernels&, const Product&, const StoredWeights&, std::byte*);
template int64_t unpack_words<int8_t, 4>(const Product&, const std::byte*, const StoredWeights&);
template int64_t pack_words<int8_t, 8>(const Kernels&, const Product&, const StoredWeights&, std::byte*);
template int64_t unpack_words<int8_t, 8>(const Product&, const std::byte*, const StoredWeights&);

}  // namespace intaglio::kernels
