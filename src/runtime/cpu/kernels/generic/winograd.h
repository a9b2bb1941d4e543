// The two transforms of an exact Winograd F(4x4, 3x3), as templates over an instruction set V.
//
// runtime/cpu/gemm/winograd.cc says why it is exact. Lanes are unsigned, since sums are meant to wrap.
#pragma once

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/generic/whole_vector.h"
#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

/// The input transform along one axis, from six values to six. `read` and `write` take an index.
template <class Read, class Write>
[[gnu::always_inline]] inline void spread_six(Read read, Write write) {
  const auto d1 = read(1), d2 = read(2), d3 = read(3), d4 = read(4);
  const auto even = d4 - d2, odd = d3 - d1;
  const auto wide_even = d4 - (d2 << 2), wide_odd = d3 - (d1 << 2);
  write(0, ((read(0) - d2) << 2) + even);
  write(1, wide_even + wide_odd);
  write(2, wide_even - wide_odd);
  write(3, even + (odd + odd));
  write(4, even - (odd + odd));
  write(5, read(5) - d3 - (odd << 2));
}

/// The output transform along one axis, from six values to four.
template <class Read, class Write>
[[gnu::always_inline]] inline void collect_six(Read read, Write write) {
  const auto near_sum = read(1) + read(2), near_difference = read(1) - read(2);
  const auto far_sum = read(3) + read(4), far_difference = read(3) - read(4);
  const auto twice_far = far_difference + far_difference;
  write(0, read(0) + near_sum + far_sum);
  write(1, near_difference + twice_far);
  write(2, near_sum + (far_sum << 2));
  write(3, near_difference + ((twice_far + read(5)) << 2));
}

template <class V>
[[gnu::flatten]] void winograd_input(const WinogradInputArgs& shared_args) {
  using Shorts = WholeVector<V, uint16_t>;
  const WinogradInputArgs args = shared_args;
  for (int64_t tile = 0; tile < args.points.tiles; ++tile) {
    const auto* pixels =
        reinterpret_cast<const uint16_t*>(static_cast<const char*>(args.pixels) + args.origins[tile]);
    auto* points = static_cast<uint16_t*>(args.points.data) + tile * args.points.tile_stride;
    for (int64_t channel = 0; channel < args.channels; channel += 2 * V::kLanes) {
      typename Shorts::Type halfway[6][6];
      for (int y = 0; y < 6; ++y) {
        const uint16_t* line = pixels + y * args.line_stride + channel;
        spread_six([&](int x) { return Shorts::load(line + x * args.pixel_stride); },
                   [&](int x, auto values) { halfway[y][x] = values; });
      }
      for (int x = 0; x < 6; ++x) {
        spread_six([&](int y) { return halfway[y][x]; },
                   [&](int y, auto values) {
                     __builtin_memcpy(points + (6 * y + x) * args.points.point_stride + channel, &values,
                                      sizeof values);
                   });
      }
    }
  }
}

template <class V>
[[gnu::flatten]] void winograd_output(const WinogradOutputArgs& shared_args) {
  using arithmetic::fma;
  using Words = WholeVector<V, uint32_t>;
  using Signed = typename WholeVector<V, int32_t>::Type;
  // The sums come 9 * 64 times too large, modulo 2^32.
  constexpr uint32_t kInverseOfNine = 0x38E38E39;
  const WinogradOutputArgs args = shared_args;
  for (int64_t tile = 0; tile < args.points.tiles; ++tile) {
    for (int64_t column = 0; column < args.columns; column += V::kLanes) {
      const auto* points =
          static_cast<const uint32_t*>(args.points.data) + tile * args.points.tile_stride + column;
      typename Words::Type halfway[6][4];
      for (int y = 0; y < 6; ++y) {
        collect_six([&](int x) { return Words::load(points + (6 * y + x) * args.points.point_stride); },
                    [&](int x, auto values) { halfway[y][x] = values; });
      }
      const auto multiplier = V::load(args.multipliers + column);
      const auto bias = V::load(args.biases + column);
      for (int x = 0; x < 4; ++x) {
        float* pixel = args.output + (4 * tile + x) * args.pixel_stride + column;
        collect_six([&](int y) { return halfway[y][x]; },
                    [&](int y, auto values) {
                      const Signed sum = __builtin_bit_cast(Signed, values * kInverseOfNine) >> 6;
                      V::store(
                          pixel + y * args.line_stride,
                          fma(V::to_floats(__builtin_bit_cast(typename V::Ints, sum)), multiplier, bias));
                    });
      }
    }
  }
}

}  // namespace intaglio::kernels
