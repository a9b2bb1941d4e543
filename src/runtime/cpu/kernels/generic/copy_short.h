// Copies for instruction sets without masked byte moves. V only gives each set its own instantiation.
#pragma once

#include <cstdint>

namespace intaglio::kernels {

/// Copies through a register. memcpy would be undefined for a forged step whose output overlaps its input.
template <class V, int kSize>
[[gnu::always_inline]] inline void copy_piece(const void* from, void* to) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes of an alias in a template
  typedef uint8_t Piece __attribute__((vector_size(kSize), aligned(1), may_alias));
  const Piece piece = *static_cast<const Piece*>(from);
  *static_cast<Piece*>(to) = piece;
}

/// Copies fewer than 2 * `kSize` bytes, as two pieces of a fixed size that may overlap.
template <class V, int64_t kSize = 16>
[[gnu::always_inline]] inline void copy_short(const void* from, void* to, int64_t count) {
  if (count >= kSize) {
    copy_piece<V, kSize>(from, to);
    copy_piece<V, kSize>(static_cast<const char*>(from) + count - kSize,
                         static_cast<char*>(to) + count - kSize);
  } else if constexpr (kSize > 1) {
    copy_short<V, kSize / 2>(from, to, count);
  }
}

template <class V>
[[gnu::always_inline]] inline void copy_any(const uint8_t* from, void* to, int64_t count) {
  if (count < 32) return copy_short<V>(from, to, count);
  auto* bytes = static_cast<uint8_t*>(to);
  for (int64_t i = 0; i < count - 32; i += 32) copy_piece<V, 32>(from + i, bytes + i);
  copy_piece<V, 32>(from + count - 32, bytes + count - 32);
}

/// It is static, since a set that extends another's vector type must not share its copy with that one.
template <class V, int kParts>
[[gnu::noinline]] static void copy_short_parts(typename V::Ints values, char* to, int64_t stride,
                                               int64_t parts, int64_t bytes) {
  constexpr int64_t kSize = sizeof values / kParts;
  for (int64_t part = 0; part < kParts && part < parts; ++part)
    copy_short<V, kSize>(reinterpret_cast<const char*>(&values) + part * kSize, to + part * stride, bytes);
}

/// Implements `V::store_parts`.
template <class V, int kParts, class Codes>
[[gnu::always_inline]] inline void copy_parts(Codes values, char* to, int64_t stride, int64_t parts,
                                              int64_t bytes) {
  constexpr int64_t kSize = sizeof values / kParts;
  if (bytes < kSize) [[unlikely]]
    return copy_short_parts<V, kParts>(static_cast<typename V::Ints>(values), to, stride, parts, bytes);
#pragma GCC unroll 4
  for (int part = 0; part < kParts; ++part) {
    if (part < parts)
      __builtin_memcpy(to + part * stride, reinterpret_cast<const char*>(&values) + part * kSize, kSize);
  }
}

}  // namespace intaglio::kernels
