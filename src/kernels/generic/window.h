// Depthwise convolution and pooling, as templates over an instruction set V.
#pragma once

#include "kernels/generic/gemm.h"
#include "kernels/generic/pointwise.h"

namespace intaglio::kernels {

template <class V, class T, class Staged>
[[gnu::flatten]] void stage(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
                            int64_t count) {
  for_each_vector<V>(count / sizeof(T), [&](int64_t column, auto lanes) {
    const char* input = static_cast<const char*>(from) + column * sizeof(T);
    char* output = static_cast<char*>(to) + column * sizeof(Staged);
#pragma GCC unroll 2
    for (int64_t row = 0; row < rows; ++row, input += from_stride, output += to_stride) {
      const auto values = V::load(reinterpret_cast<const T*>(input), lanes);
      if constexpr (std::is_same_v<Staged, float>) {
        V::store(reinterpret_cast<float*>(output), V::to_floats(values));
      } else {
        V::store(reinterpret_cast<int32_t*>(output), values);
      }
    }
  });
}

/// Folds the taps of several pixels at once, so that their chains of dependent operations overlap.
/// `step_for(tap, channel)` gives the function that takes one tap into a pixel's result.
template <class V, class Staged, class Vector, class StepFor, class Finish>
[[gnu::always_inline]] inline void slide(const WindowArgs& args, Vector start, StepFor step_for,
                                         Finish finish) {
  for (int64_t channel = 0; channel < kColumnBlock; channel += V::kLanes) {
    const char* staged = static_cast<const char*>(args.staged) + channel * sizeof(Staged);
    for (int64_t first = 0; first < args.pixels; first += kWindowPixels) {
      const auto fold = [&](const char* base, auto origin_of) __attribute__((always_inline)) {
        Vector results[kWindowPixels];
#pragma GCC unroll 8
        for (Vector& result : results) result = start;
        for (int64_t tap = 0; tap < args.tap_count; ++tap) {
          const auto step = step_for(tap, channel);
          const char* shifted = base + args.taps[tap];
          // Or the compiler keeps a pointer for each pixel.
          asm("" : "+r"(shifted));
#pragma GCC unroll 8
          for (int p = 0; p < kWindowPixels; ++p)
            results[p] = step(results[p], V::load(reinterpret_cast<const Staged*>(shifted + origin_of(p))));
        }
#pragma GCC unroll 8
        for (int p = 0; p < kWindowPixels; ++p)
          V::store(args.output + (first + p) * kColumnBlock + channel,
                   finish(V::to_floats(results[p]), channel));
      };
      // Within a line, addresses are a constant apart, which spares the CPU a micro-operation for each.
      constexpr int64_t kPixelBytes = kColumnBlock * sizeof(Staged);
      const int32_t* origins = args.origins + first;
      const bool is_one_line =
          origins[kWindowPixels - 1] - origins[0] == (kWindowPixels - 1) * args.stride * kPixelBytes;
      if (is_one_line && args.stride == 1) {
        fold(staged + origins[0], [](int p) { return p * kPixelBytes; });
      } else if (is_one_line && args.stride == 2) {
        fold(staged + origins[0], [](int p) { return 2 * p * kPixelBytes; });
      } else {
        fold(staged, [origins](int p) { return origins[p]; });
      }
    }
  }
}

/// Integer weights have a zero high half, so the product of pairs is the product of the low halves.
template <class V, class Product>
void depthwise(const WindowArgs& shared_args) {
  using arithmetic::fma;
  using Word = typename Product::Word;
  const WindowArgs args = shared_args;
  slide<V, Word>(
      args, typename Product::Vector{},
      [&](int64_t tap, int64_t channel) {
        const auto weight = V::load(static_cast<const Word*>(args.weights) + tap * kColumnBlock + channel);
        return [weight](auto sum, auto x) { return Product::add(sum, weight, x); };
      },
      [&](auto sum, int64_t channel) {
        return fma(sum, V::load(args.multipliers + channel), V::load(args.biases + channel));
      });
}

template <class V, Reduction kReduction>
void pool_floats(const WindowArgs& shared_args) {
  constexpr float kStart = arithmetic::start_of(kReduction);
  const WindowArgs args = shared_args;
  slide<V, float>(
      args, typename V::Floats(kStart),
      [](int64_t /*tap*/, int64_t /*channel*/) {
        return [](auto a, auto b) { return arithmetic::combine<kReduction>(a, b); };
      },
      [](auto result, int64_t /*channel*/) { return result; });
}

}  // namespace intaglio::kernels
