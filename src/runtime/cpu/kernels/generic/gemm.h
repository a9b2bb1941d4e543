// The matrix product, as a template over an instruction set V and the product of one word.
//
// Vectors run across output columns and never along the sum, so a float sum has one order at every width.
#pragma once

#include <type_traits>
#include <utility>

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

inline constexpr int64_t kCacheLine = 64;

template <class V>
struct FloatProduct {
  using Vector = typename V::Floats;
  using Word = float;
  using Weight = float;
  static constexpr DType kActivations = DType::f32;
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
  using Weight = int16_t;
  static constexpr DType kActivations = DType::i16;
  static constexpr int64_t kElementsPerWord = 2;
  static Vector broadcast(const void* word) {
    int32_t value = 0;
    __builtin_memcpy(&value, word, sizeof value);
    return V::broadcast(value);
  }
  /// `dot_pairs` can take its last operand from memory, so the patch goes there.
  static Vector add(Vector sum, Vector patch, Vector weights) { return V::dot_pairs(sum, weights, patch); }
};

/// Four uint8 by four int8.
template <class V>
struct QuadProduct : PairProduct<V> {
  using Vector = typename V::Ints;
  using Weight = int8_t;
  static constexpr DType kActivations = DType::u8;
  static constexpr int64_t kElementsPerWord = 4;
  static Vector add(Vector sum, Vector patch, Vector weights) { return V::dot_quads(sum, patch, weights); }
};

/// The same, for weights in small pairs (numerics/small_pairs.h).
template <class V>
struct SmallPairProduct : QuadProduct<V> {
  using Vector = typename V::Ints;
  static Vector add(Vector sum, Vector patch, Vector weights) {
    return V::dot_small_pairs(sum, patch, weights);
  }
};

/// The registers for sums. Small pairs need one for a constant, which 16 do not leave.
template <class V, class Dot>
inline constexpr int kSumRegisters =
    V::kAccumulators - (std::is_same_v<Dot, SmallPairProduct<V>> && V::kAccumulators <= 12 ? 1 : 0);

/// The product has its own `sum_chunk` and `kBlockRows`, as for words that are wider than 32 bits.
template <class Dot>
concept HasOwnLoop = requires { Dot::kBlockRows; };

/// The most rows in a block.
template <class V, class Dot, int kVectors>
inline constexpr int kBlockRows = kSumRegisters<V, Dot> / kVectors < 8 ? kSumRegisters<V, Dot> / kVectors : 8;
template <class V, HasOwnLoop Dot, int kVectors>
inline constexpr int kBlockRows<V, Dot, kVectors> = Dot::kBlockRows[kVectors];

/// The product can multiply by one lane of a register: it loads four words at once, and has `add_word`.
template <class Dot>
concept MultipliesByLane = requires { &Dot::load_words; };

/// The product's sums start at `start` of a column's weights, and not at zero.
template <class Dot>
concept HasStart = requires { &Dot::start; };

template <class V, class Dot, int kRows, int kVectors>
[[gnu::always_inline]] inline void add_four_words(typename Dot::Vector (&sums)[kRows][kVectors],
                                                  const char* const (&patches)[kRows], int64_t offset,
                                                  const typename Dot::Word* weights) {
  typename Dot::Vector words[kRows];
#pragma GCC unroll 16
  for (int row = 0; row < kRows; ++row) words[row] = Dot::load_words(patches[row] + offset);
  const auto add = [&]<int kWord>(std::integral_constant<int, kWord>) __attribute__((always_inline)) {
    typename Dot::Vector columns[kVectors];
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) columns[v] = V::load(weights + (kWord * kVectors + v) * V::kLanes);
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) {
      auto& sum = sums[i % kRows][i / kRows];
      sum = Dot::template add_word<kWord>(sum, words[i % kRows], columns[i / kRows]);
    }
  };
  add(std::integral_constant<int, 0>());
  add(std::integral_constant<int, 1>());
  add(std::integral_constant<int, 2>());
  add(std::integral_constant<int, 3>());
}

template <class V, class Dot, int kVectors>
[[gnu::always_inline]] inline void start_chunk(typename Dot::Vector (&starts)[kVectors],
                                               const typename Dot::Word* weights, const Stretch* stretch) {
  int64_t words = stretch->words;
  while (!stretch->ends_chunk) words += (++stretch)->words;
  for (int v = 0; v < kVectors; ++v)
    starts[v] = Dot::start(weights + v * V::kLanes, kVectors * V::kLanes, words);
}

template <class V, int kRows>
[[gnu::always_inline]] inline void find_patches(const char* (&patches)[kRows], const GemmArgs& args,
                                                int64_t first) {
  const auto* base = static_cast<const char*>(args.patches);
  if (args.origins != nullptr) {
    unrolled<kRows>([&](int row) { patches[row] = base + args.origins[first + row]; });
  } else {
    const int64_t stride = args.patch_stride_bytes;
    unrolled<kRows>([&](int row) {
      patches[row] = opaque<V>(row == 0 ? base + first * stride : patches[row - 1] + stride);
    });
  }
}

/// Sums one chunk, and moves `stretch` and `weights` past it. Calls `fetch` for each word.
template <class V, HasOwnLoop Dot, class Sums, class Starts, class Patches, class Fetch>
[[gnu::always_inline]] inline void sum_chunk(Sums& sums, const Starts& starts, const Patches& patches,
                                             const Stretch*& stretch, const typename Dot::Word*& weights,
                                             Fetch /*fetch*/) {
  Dot::sum_chunk(sums, starts, patches, stretch, weights);
}

template <class V, class Dot, int kRows, int kVectors, class Fetch>
  requires(!HasOwnLoop<Dot>)
[[gnu::always_inline]] inline void sum_chunk(typename Dot::Vector (&sums)[kRows][kVectors],
                                             const typename Dot::Vector (&starts)[kVectors],
                                             const char* const (&patches)[kRows], const Stretch*& stretch,
                                             const typename Dot::Word*& weights, Fetch fetch) {
  using Vector = typename Dot::Vector;
  constexpr int64_t kColumns = kVectors * V::kLanes;
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = starts[i % kVectors];

  do {
    int64_t offset = stretch->offset_bytes;
    const int64_t end = offset + 4 * stretch->words;
    if constexpr (MultipliesByLane<Dot>) {
      for (; offset + 16 <= end; offset += 16, weights += 4 * kColumns)
        add_four_words<V, Dot>(sums, patches, offset, weights);
    }
    for (; offset < end; offset += 4, weights = opaque<V>(weights + kColumns)) {
      fetch();
      Vector columns[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) columns[v] = V::load(weights + v * V::kLanes);
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) {
        const Vector patch = Dot::broadcast(patches[row] + offset);
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) sums[row][v] = Dot::add(sums[row][v], patch, columns[v]);
      }
    }
  } while (!(stretch++)->ends_chunk);
}

/// Prefetches a cache line, which may lie beyond the weights, and moves on to the next.
template <class V>
[[gnu::always_inline]] inline void fetch_line(uintptr_t& address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
  address += kCacheLine;
}

/// The first blocks of a panel each prefetch a part of the next panel, so that it is cached when it is due.
template <class V, int kVectors>
[[gnu::always_inline]] inline uintptr_t place_to_fetch(const void* weights, int64_t depth, uint32_t block) {
  constexpr uint32_t kLinesPerWord = kVectors * V::kLanes * 4 / kCacheLine;
  const int64_t lines_before = (kLinesPerWord + (block < kLinesPerWord ? block : 0)) * depth;
  return reinterpret_cast<uintptr_t>(weights) + lines_before * kCacheLine;
}

/// Computes one block of the output, small enough for its sums to stay in registers. `args` starts at the
/// block, and `first_starts` are the initial sums of the first chunk.
template <class V, class Dot, int kRows, int kVectors>
void multiply_block(const GemmArgs& args, const typename Dot::Vector* first_starts, uintptr_t ahead) {
  using arithmetic::fma;
  using Vector = typename Dot::Vector;
  constexpr int64_t kColumns = kVectors * V::kLanes;
  const auto* weights = static_cast<const typename Dot::Word*>(args.weights);
  const auto* const last_weights = weights + args.depth * kColumns;
  const char* patches[kRows];
  find_patches<V>(patches, args, 0);

  const Stretch* stretch = args.stretches;
  do {
    const bool first_chunk = stretch == args.stretches;
    Vector starts[kVectors]{};
    if constexpr (HasStart<Dot>) {
      for (int v = 0; v < kVectors; ++v) starts[v] = first_starts[v];
      if (!first_chunk) start_chunk<V, Dot>(starts, weights, stretch);
    }
    Vector sums[kRows][kVectors];
    sum_chunk<V, Dot>(sums, starts, patches, stretch, weights, [&]() __attribute__((always_inline)) {
      if constexpr (kVectors == V::kPanelVectors) fetch_line<V>(ahead);
    });

    const bool last_chunk = weights == last_weights;
    const int64_t output_stride = args.output_stride;
    const auto finish = [&](auto store) __attribute__((always_inline)) {
      float* output = args.output;
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row, output += output_stride) {
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) store(sums[row][v], output + v * V::kLanes, v * V::kLanes);
      }
    };
    if constexpr (Dot::kActivations == DType::i16) {
      if (args.multipliers == nullptr)
        return finish(
            [](auto sum, float* place, int /*column*/) { V::store(reinterpret_cast<int32_t*>(place), sum); });
    }
    const auto scaled = [multipliers = args.multipliers, biases = args.biases](auto sum, int column) {
      return fma(sum, V::load(multipliers + column), V::load(biases + column));
    };
    if (first_chunk && last_chunk) [[likely]] {
      return finish(
          [&](auto sum, float* place, int column) { V::store(place, scaled(V::to_floats(sum), column)); });
    }
    if constexpr (Dot::kElementsPerWord > 1) {
      finish([&](auto part, float* place, int column) {
        const auto sum = first_chunk ? V::to_floats(part) : V::load(place) + V::to_floats(part);
        V::store(place, last_chunk ? scaled(sum, column) : sum);
      });
    }
  } while (weights != last_weights);
}

/// Computes one panel. Its rows are divided evenly, because a block of one or two rows cannot hide latency.
template <class V, class Dot, int kVectors, int... kRowIndex>
void multiply_panel(GemmArgs args, std::integer_sequence<int, kRowIndex...> /*rows*/) {
  static constexpr void (*kBlocks[])(const GemmArgs&, const typename Dot::Vector*,
                                     uintptr_t) = {multiply_block<V, Dot, kRowIndex + 1, kVectors>...};
  constexpr int64_t kMostRows = sizeof...(kRowIndex);
  if (args.rows == 0) return;
  // The division is in 32 bits, which some CPUs do four times as fast.
  const auto blocks = static_cast<uint32_t>((args.rows + kMostRows - 1) / kMostRows);
  const uint32_t fewest_rows =
      args.rows % kMostRows == 0 ? kMostRows : static_cast<uint32_t>(args.rows) / blocks;
  const uint32_t taller_blocks = args.rows - fewest_rows * blocks;
  typename Dot::Vector starts[kVectors];
  if constexpr (HasStart<Dot>)
    start_chunk<V, Dot>(starts, static_cast<const typename Dot::Word*>(args.weights), args.stretches);
  for (uint32_t block = 0; block < blocks; ++block) {
    const int64_t rows = fewest_rows + (block < taller_blocks ? 1 : 0);
    kBlocks[rows - 1](args, starts, place_to_fetch<V, kVectors>(args.weights, args.depth, block));
    if (args.origins != nullptr) {
      args.origins += rows;
    } else {
      args.patches = static_cast<const char*>(args.patches) + rows * args.patch_stride_bytes;
    }
    args.output += rows * args.output_stride;
  }
}

/// Multiplies one row of floats by several panels. With one panel, each sum would wait for its last addition.
template <class V, class Dot, int kPanels>
void multiply_row(const GemmArgs& args) {
  using arithmetic::fma;
  constexpr int kVectors = V::kPanelVectors;
  constexpr int64_t kColumns = kVectors * V::kLanes;
  const char* patch[1];
  find_patches<V>(patch, args, 0);
  const auto* weights = static_cast<const float*>(args.weights);
  const int64_t panel_stride = args.depth * kColumns;
  typename V::Floats sums[kPanels * kVectors]{};
  const Stretch* stretch = args.stretches;
  do {
    for (int64_t word = 0; word < stretch->words; ++word, weights += kColumns) {
      const auto value = Dot::broadcast(patch[0] + stretch->offset_bytes + 4 * word);
      unrolled<kPanels * kVectors>([&](int v) __attribute__((always_inline)) {
        sums[v] = Dot::add(sums[v], value,
                           V::load(weights + v / kVectors * panel_stride + v % kVectors * V::kLanes));
      });
    }
  } while (!(stretch++)->ends_chunk);
  unrolled<kPanels * kVectors>([&](int v) __attribute__((always_inline)) {
    const int column = v * V::kLanes;
    V::store(args.output + column,
             fma(sums[v], V::load(args.multipliers + column), V::load(args.biases + column)));
  });
}

template <class V, class Dot, int kVectors = V::kPanelVectors>
void multiply(const GemmArgs& whole) {
  constexpr int64_t kColumns = kVectors * V::kLanes;
  constexpr int kRows = kBlockRows<V, Dot, kVectors>;
  GemmArgs args = whole;
  const auto skip = [&](int64_t columns) {
    args.columns -= columns;
    args.weights = static_cast<const typename Dot::Word*>(args.weights) + args.depth * columns;
    if (args.multipliers != nullptr) {
      args.multipliers += columns;
      args.biases += columns;
    }
    args.output += columns;
  };
  if constexpr (Dot::kElementsPerWord == 1 && kVectors == V::kPanelVectors && kVectors < 4) {
    constexpr int kPanels = 8 / kVectors;
    for (; args.rows == 1 && args.columns >= kPanels * kColumns; skip(kPanels * kColumns))
      multiply_row<V, Dot, kPanels>(args);
  }
  for (; args.columns >= kColumns; skip(kColumns))
    multiply_panel<V, Dot, kVectors>(args, std::make_integer_sequence<int, kRows>());
  if constexpr (kVectors > 1) {
    if (args.columns > 0) multiply<V, Dot, kVectors - 1>(args);
  }
}

}  // namespace intaglio::kernels
