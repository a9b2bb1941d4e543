// Max pooling of codes, which are compared as they are, as a template over an instruction set V.
#pragma once

#include <type_traits>

#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

/// Pools one piece of `kBytes` in each of `kPixels` pixels.
template <class V, class Code, int64_t kBytes, int kPixels>
[[gnu::always_inline]] inline void max_of_pieces(const CodePoolArgs& args, int64_t pixel, int64_t first) {
  typedef Code Piece __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using): GCC needs it
  const char* const input = static_cast<const char*>(args.input) + pixel * args.input_stride + first;
  const auto load = [&](int p, int64_t tap) {
    Piece codes;
    __builtin_memcpy(&codes, input + args.taps[tap] + p * args.input_stride, kBytes);
    return codes;
  };
  Piece most[kPixels];
  unrolled<kPixels>([&](int p) { most[p] = load(p, 0); });
  for (int64_t tap = 1; tap < args.tap_count; ++tap) {
    unrolled<kPixels>([&](int p) {
      const Piece codes = load(p, tap);
      const Piece so_far = most[p];
      most[p] = codes > so_far ? codes : so_far;
    });
  }
  unrolled<kPixels>([&](int p) {
    const Piece result = most[p];
    __builtin_memcpy(static_cast<char*>(args.output) + (pixel + p) * args.output_stride + first, &result,
                     kBytes);
  });
}

/// Divides each pixel into the largest pieces that fit. The last overlaps the one before.
template <class V, class Code, int64_t kBytes>
[[gnu::flatten]] void max_of_pixels(const CodePoolArgs& shared_args) {
  if constexpr (kBytes > sizeof(Code)) {
    if (shared_args.bytes < kBytes) return max_of_pixels<V, Code, kBytes / 2>(shared_args);
  }
  const CodePoolArgs args = shared_args;
  int64_t pixel = 0;
  const auto take = [&]<int kPixels>(std::integral_constant<int, kPixels>) {
    for (; pixel + kPixels <= args.pixels; pixel += kPixels) {
      for (int64_t next = 0; next < args.bytes; next += kBytes)
        max_of_pieces<V, Code, kBytes, kPixels>(args, pixel,
                                                next + kBytes > args.bytes ? args.bytes - kBytes : next);
    }
  };
  take(std::integral_constant<int, 4>());
  take(std::integral_constant<int, 1>());
}

template <class V, class Code>
void max_of_codes(const CodePoolArgs& given) {
  constexpr int64_t kWidest = V::kLanes > 4 ? 4 * V::kLanes : 16;
  CodePoolArgs args = given;
  if (args.input_stride == args.bytes && args.output_stride == args.bytes) {
    // Contiguous pixels are one long row, which is cut into whole vectors and a remainder.
    const int64_t all = args.pixels * args.bytes;
    const int64_t whole = all % kWidest == 0 ? all : (all < kWidest ? 0 : all - all % kWidest - kWidest);
    args.input_stride = args.output_stride = args.bytes = kWidest;
    args.pixels = whole / kWidest;
    max_of_pixels<V, Code, kWidest>(args);
    args.input = static_cast<const char*>(args.input) + whole;
    args.output = static_cast<char*>(args.output) + whole;
    args.pixels = 1;
    args.bytes = all - whole;
  }
  max_of_pixels<V, Code, kWidest>(args);
}

}  // namespace intaglio::kernels
