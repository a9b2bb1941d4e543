// The integer matrix product for columns that would leave much of a vector idle.
//
// Each column gets `kShare` neighbouring lanes, which take successive words of its sum and are added at the
// end. Integer sums are exact, so the order does not matter.
#pragma once

#include "runtime/cpu/kernels/generic/gemm.h"

namespace intaglio::kernels {

/// Adds each `kShare` neighbouring lanes of the first `kCount` vectors, and leaves the totals at the front.
template <class V, int kShare, int kCount, class Ints>
[[gnu::always_inline]] inline void add_shares(Ints* sums) {
  if constexpr (kShare > 1) {
#pragma GCC unroll 16
    for (int i = 0; i < kCount; i += 2)
      sums[i / 2] = V::add_neighbours(sums[i], sums[i + 1 < kCount ? i + 1 : i]);
    add_shares<V, kShare / 2, (kCount + 1) / 2>(sums);
  }
}

template <class V, class Dot, int kShare, int kVectors>
void multiply_in_shares(const GemmArgs& shared_args) {
  using arithmetic::fma;
  using Ints = typename V::Ints;
  constexpr int kRows = kNarrowRows * kVectors <= V::kAccumulators ? kNarrowRows : kNarrowRows / 2;
  constexpr int kSums = kRows * kVectors;
  const GemmArgs args = shared_args;
  const auto* const first_weights = static_cast<const int32_t*>(args.weights);
  const auto* const last_weights = first_weights + args.depth * args.columns;

  for (int64_t first = 0; first < args.rows; first += kRows) {
    const char* patches[kRows];
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const int64_t row = first + i < args.rows ? first + i : first;
      patches[i] = static_cast<const char*>(args.patches) +
                   (args.origins != nullptr ? args.origins[row] : row * args.patch_stride_bytes);
    }
    float* const output = args.output + first * args.columns;
    const int32_t* weights = first_weights;
    const Stretch* stretch = args.stretches;
    do {
      const bool first_chunk = stretch == args.stretches;
      Ints sums[kSums]{};
      do {
        const int64_t end = stretch->offset_bytes + 4 * stretch->words;
        for (int64_t offset = stretch->offset_bytes; offset < end;
             offset += 4 * kShare, weights += kVectors * V::kLanes) {
          Ints columns[kVectors];
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) columns[v] = V::load(weights + v * V::kLanes);
#pragma GCC unroll 32
          for (int i = 0; i < kSums; ++i) {
            sums[i] = Dot::add(sums[i], V::template repeat_words<kShare>(patches[i / kVectors] + offset),
                               columns[i % kVectors]);
          }
        }
      } while (!(stretch++)->ends_chunk);

      add_shares<V, kShare, kSums>(sums);
#pragma GCC unroll 16
      for (int i = 0; i < (kSums + kShare - 1) / kShare; ++i) {
        const int64_t column = i % kVectors * V::kLanes;
        auto sum = V::to_floats(sums[i]);
        if (!first_chunk) sum = V::load(output + i * V::kLanes) + sum;
        if (weights == last_weights)
          sum = fma(sum, V::load(args.multipliers + column), V::load(args.biases + column));
        V::store(output + i * V::kLanes, sum);
      }
    } while (weights != last_weights);
  }
}

template <class V, class Dot, int kShare = V::kLanes>
void multiply_narrow(const GemmArgs& args) {
  if (args.columns * kShare == V::kLanes) return multiply_in_shares<V, Dot, kShare, 1>(args);
  if (args.columns * kShare == 3 * V::kLanes) return multiply_in_shares<V, Dot, kShare, 3>(args);
  if constexpr (kShare > 2) multiply_narrow<V, Dot, kShare / 2>(args);
}

}  // namespace intaglio::kernels
