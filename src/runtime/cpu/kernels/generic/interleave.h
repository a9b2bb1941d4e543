// Stages lines for the window kernels, as a template over an instruction set V.
#pragma once

#include <type_traits>

#include "runtime/cpu/kernels/generic/store_block.h"
#include "runtime/cpu/kernels/generic/whole_vector.h"

namespace intaglio::kernels {

/// Interleaves `kVectors` vectors of each line. The last starts at column `last`, and may be partial.
template <class V, int kVectors, int kLines, class T>
[[gnu::always_inline]] inline void interleave_vectors(const T* const (&lines)[kLines], int64_t last,
                                                      int64_t count, int32_t* words) {
  if constexpr (requires { V::template interleave<kVectors>(lines, count, words); }) {
    V::template interleave<kVectors>(lines, count, words);
  } else {
    unrolled<kVectors>([&](int v) __attribute__((always_inline)) {
      const int64_t column = v + 1 < kVectors ? v * V::kLanes : last;
      const auto lanes = V::first_lanes(v + 1 < kVectors ? V::kLanes : count - column);
      if constexpr (kLines == 1) {
        V::store(reinterpret_cast<float*>(words + column), V::to_floats(V::load(lines[0] + column, lanes)));
      } else {
        using Bits = typename WholeVector<V, uint32_t>::Type;
        Bits word{};
        unrolled<kLines>([&](int line) __attribute__((always_inline)) {
          const auto codes = __builtin_bit_cast(Bits, V::load(lines[line] + column, lanes));
          word |= (std::is_signed_v<T> && line == 0 ? codes & UINT16_MAX : codes) << (32 / kLines * line);
        });
        __builtin_memcpy(words + column, &word, sizeof word);
      }
    });
  }
}

/// Interleaves `count` columns, at most four vectors, of each of `rows` rows.
template <class V, int kVectors = 4, int kLines, class T>
[[gnu::always_inline]] inline void interleave_rows(const T* const (&first)[kLines],
                                                   const int64_t (&strides)[kLines], int64_t column,
                                                   int64_t count, int64_t rows, int32_t* words,
                                                   int64_t word_stride) {
  if constexpr (kVectors > 1) {
    if (count <= (kVectors - 1) * V::kLanes)
      return interleave_rows<V, kVectors - 1>(first, strides, column, count, rows, words, word_stride);
  }
  // A partial vector of codes is slow to load, so the last vector overlaps the one before. The lanes that
  // this leaves stale are harmless as integers, but as floats they could be denormal.
  const bool overlaps = kLines > 1 && column + count >= V::kLanes;
  const int64_t last = overlaps ? count - V::kLanes : (kVectors - 1) * V::kLanes;
  const T* lines[kLines];
  unrolled<kLines>([&](int line) { lines[line] = first[line] + column; });
  for (words += column; rows > 0; --rows, words += word_stride) {
    interleave_vectors<V, kVectors>(lines, last, count, words);
    unrolled<kLines>([&](int line) { lines[line] += strides[line]; });
  }
}

template <class V, class T, int kLines>
[[gnu::flatten]] void interleave(const InterleaveArgs& shared_args) {
  constexpr int64_t kWide = 4 * V::kLanes;
  const InterleaveArgs args = shared_args;
  const auto pad = [&](int32_t* output, int64_t pixels) {
    for (; pixels > 0; --pixels, output += args.output_stride) {
      for (int64_t channel = 0; channel < args.channels; channel += V::kLanes)
        V::store(output + channel, V::load(args.padding + channel));
    }
  };
  const T* lines[kLines];
  int64_t strides[kLines];
  bool is_one_run = args.output_stride == args.channels && args.channels < kWindowColumns;
  unrolled<kLines>([&](int line) {
    lines[line] = static_cast<const T*>(args.lines[line].data);
    strides[line] = args.lines[line].row_stride;
    is_one_run &= strides[line] == args.channels;
  });
  int32_t* const output = args.output + args.before * args.output_stride;

  pad(args.output, args.before);
  int64_t column = 0;
  const int64_t columns = is_one_run ? args.pixels * args.channels : args.channels;
  if (is_one_run) {
    unrolled<kLines>([&](int line) { strides[line] = kWide; });
    interleave_rows<V>(lines, strides, 0, kWide, columns / kWide, output, kWide);
    column = columns / kWide * kWide;
  }
  for (; column < columns; column += kWide) {
    interleave_rows<V>(lines, strides, column, columns - column < kWide ? columns - column : kWide,
                       is_one_run ? 1 : args.pixels, output, args.output_stride);
  }
  pad(output + args.pixels * args.output_stride, args.after);
}

}  // namespace intaglio::kernels
