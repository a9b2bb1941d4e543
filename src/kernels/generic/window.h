// Depthwise convolution and pooling, as templates over an instruction set V.
//
// The caller stages a padded strip of the input, so these loops have no borders, and each code is widened
// once instead of once per tap.
#pragma once

#include "kernels/generic/gemm.h"
#include "kernels/generic/pointwise.h"

namespace intaglio::kernels {

template <class V, class T>
[[gnu::flatten]] void stage(const BlockArgs& shared_args) {
  using Staged = std::conditional_t<std::is_same_v<T, float>, float, int32_t>;
  const BlockArgs args = shared_args;
  for_each_vector<V>(args.columns, [&](int64_t column, auto lanes) {
    const T* input = static_cast<const T*>(args.inputs[0].data) + column;
    Staged* output = static_cast<Staged*>(args.output) + column;
    for (int64_t row = 0; row < args.rows; ++row) {
      V::store(output + row * args.output_stride, V::load(input + row * args.inputs[0].row_stride, lanes));
    }
  });
}

/// Folds the taps of several pixels at once, so that their chains of dependent operations overlap.
/// `step_for(tap, channel)` gives the function that takes one tap into a pixel's result.
template <class V, class Staged, class Vector, class StepFor, class Finish>
[[gnu::always_inline]] inline void slide(const WindowArgs& args, Vector start, StepFor step_for,
                                         Finish finish) {
  for (int64_t channel = 0; channel < kColumnBlock; channel += V::kLanes) {
    const Staged* staged = static_cast<const Staged*>(args.staged) + channel;
    for (int64_t first = 0; first < args.pixels; first += kWindowPixels) {
      Vector results[kWindowPixels];
      int64_t origins[kWindowPixels];
#pragma GCC unroll 8
      for (int p = 0; p < kWindowPixels; ++p) {
        results[p] = start;
        origins[p] = args.origins[first + p];
      }
      for (int64_t tap = 0; tap < args.tap_count; ++tap) {
        const auto step = step_for(tap, channel);
        const Staged* shifted = staged + args.taps[tap];
#pragma GCC unroll 8
        for (int p = 0; p < kWindowPixels; ++p) results[p] = step(results[p], V::load(shifted + origins[p]));
      }
#pragma GCC unroll 8
      for (int p = 0; p < kWindowPixels; ++p) {
        V::store(args.output + (first + p) * kColumnBlock + channel,
                 finish(V::to_floats(results[p]), channel));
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

template <class V, class Staged, class Vector, class Step>
[[gnu::always_inline]] inline void pool(WindowArgs args, Vector start, Step step) {
  slide<V, Staged>(
      args, start, [&](int64_t /*tap*/, int64_t /*channel*/) { return step; },
      [](auto result, int64_t /*channel*/) { return result; });
}

template <class V, Reduction kReduction>
void pool_floats(const WindowArgs& args) {
  constexpr float kStart = arithmetic::start_of(kReduction);
  pool<V, float>(args, typename V::Floats(kStart),
                 [](auto a, auto b) { return arithmetic::combine<kReduction>(a, b); });
}

template <class V>
void max_pool_codes(const WindowArgs& args) {
  pool<V, int32_t>(args, V::broadcast(INT32_MIN), [](auto a, auto b) { return V::max(a, b); });
}

}  // namespace intaglio::kernels
