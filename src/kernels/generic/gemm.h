// The matrix product, as a template over an instruction set V and the product that one 32-bit word holds.
//
// Vectors run across output columns and never along the sum, so a float sum has one order at every width.
#pragma once

#include <utility>

#include "base/arithmetic.h"
#include "kernels/kernels.h"

namespace intaglio::kernels {

template <class V>
struct FloatProduct {
  using Vector = typename V::Floats;
  using Word = float;
  static constexpr int64_t kElementsPerWord = 1;
  static Vector broadcast(const void* word) { return *static_cast<const float*>(word); }
  static Vector add(Vector sum, Vector patch, Vector weights) {
    using arithmetic::fma;
    return fma(patch, weights, sum);
  }
};

/// Two int16 by two int16.
template <class V>
struct PairProduct {
  using Vector = typename V::Ints;
  using Word = int32_t;
  static constexpr int64_t kElementsPerWord = 2;
  static Vector broadcast(const void* word) {
    int32_t value = 0;
    __builtin_memcpy(&value, word, sizeof value);
    return V::broadcast(value);
  }
  static Vector add(Vector sum, Vector patch, Vector weights) { return V::dot_pairs(sum, patch, weights); }
};

/// Four uint8 by four int8.
template <class V>
struct QuadProduct : PairProduct<V> {
  using Vector = typename V::Ints;
  static constexpr int64_t kElementsPerWord = 4;
  static Vector add(Vector sum, Vector patch, Vector weights) { return V::dot_quads(sum, patch, weights); }
};

/// One block of the output, small enough for its sums to stay in registers. `args` starts at the block.
template <class V, class Product, int kRows, int kVectors>
void multiply_block(const GemmArgs& args) {
  using arithmetic::fma;
  using Vector = typename Product::Vector;
  const auto* weights = static_cast<const typename Product::Word*>(args.weights);
  const auto* patches = static_cast<const char*>(args.patches);
  const int64_t patch_stride = args.patch_stride_bytes;
  const int64_t output_stride = args.output_stride;

  int64_t word = 0;
  do {
    const bool first_chunk = word == 0;
    const int64_t end = args.depth - word < args.chunk ? args.depth : word + args.chunk;
    Vector sums[kRows][kVectors];
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = Vector{};

    for (; word < end; ++word, weights += kVectors * V::kLanes, patches += 4) {
      Vector columns[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) columns[v] = V::load(weights + v * V::kLanes);
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) {
        const Vector patch = Product::broadcast(patches + row * patch_stride);
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) sums[row][v] = Product::add(sums[row][v], patch, columns[v]);
      }
    }

    const bool last_chunk = end == args.depth;
    const auto finish = [&](auto value_of) __attribute__((always_inline)) {
      float* output = args.output;
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row, output += output_stride) {
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          float* place = output + v * V::kLanes;
          V::store(place, value_of(V::to_floats(sums[row][v]), place, v * V::kLanes));
        }
      }
    };
    const auto scaled = [multipliers = args.multipliers, biases = args.biases](auto sum, int column) {
      return fma(sum, V::load(multipliers + column), V::load(biases + column));
    };
    if (first_chunk && last_chunk) [[likely]] {
      finish([&](auto sum, const float* /*place*/, int column) { return scaled(sum, column); });
    } else {
      finish([&](auto sum, const float* place, int column) {
        if (!first_chunk) sum = V::load(place) + sum;
        return last_chunk ? scaled(sum, column) : sum;
      });
    }
  } while (word < args.depth);
}

/// All rows of one panel. They are divided evenly, because a block of one or two rows cannot hide latency.
template <class V, class Product, int kVectors, int... kRowIndex>
void multiply_panel(GemmArgs args, std::integer_sequence<int, kRowIndex...> /*rows*/) {
  static constexpr void (*kBlocks[])(const GemmArgs&) = {
      multiply_block<V, Product, kRowIndex + 1, kVectors>...};
  constexpr int64_t kMostRows = sizeof...(kRowIndex);
  const int64_t blocks = (args.rows + kMostRows - 1) / kMostRows;
  if (blocks == 0) return;
  const int64_t fewest_rows = args.rows / blocks;
  const int64_t taller_blocks = args.rows % blocks;
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t rows = fewest_rows + (block < taller_blocks ? 1 : 0);
    kBlocks[rows - 1](args);
    args.patches = static_cast<const char*>(args.patches) + rows * args.patch_stride_bytes;
    args.output += rows * args.output_stride;
  }
}

template <class V, class Product, int kVectors = V::kPanelVectors>
void multiply(const GemmArgs& whole) {
  constexpr int64_t kColumns = kVectors * V::kLanes;
  constexpr int kRows = V::kAccumulators / kVectors < 8 ? V::kAccumulators / kVectors : 8;
  GemmArgs args = whole;
  for (; args.columns >= kColumns; args.columns -= kColumns) {
    multiply_panel<V, Product, kVectors>(args, std::make_integer_sequence<int, kRows>());
    args.weights = static_cast<const typename Product::Word*>(args.weights) + args.depth * kColumns;
    args.multipliers += kColumns;
    args.biases += kColumns;
    args.output += kColumns;
  }
  if constexpr (kVectors > 1) {
    if (args.columns > 0) multiply<V, Product, kVectors - 1>(args);
  }
}

}  // namespace intaglio::kernels
