// Kernels that only move bytes, as templates over an instruction set V.
#pragma once

#include "runtime/cpu/kernels/generic/copy_short.h"
#include "runtime/cpu/kernels/generic/store_block.h"
#include "runtime/cpu/kernels/generic/whole_vector.h"

namespace intaglio::kernels {

template <class V, void (*kCopyRow)(const uint8_t*, void*, int64_t)>
void copy_rows(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
               int64_t count) {
  for (int64_t row = 0; row < rows; ++row) {
    kCopyRow(static_cast<const uint8_t*>(from) + row * from_stride, static_cast<char*>(to) + row * to_stride,
             count);
  }
}

/// Short rows are one or two pieces of a fixed size, which is chosen once for all of them.
template <class V, int kSize = 16>
void copy_bytes(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
                int64_t count) {
  if constexpr (kSize == 16) {
    if (count >= 2 * kSize || count == 0)
      return copy_rows<V, V::copy_row>(from, from_stride, to, to_stride, rows, count);
  }
  if constexpr (kSize > 1) {
    if (count < kSize) return copy_bytes<V, kSize / 2>(from, from_stride, to, to_stride, rows, count);
  }
  const auto* source = static_cast<const char*>(from);
  auto* target = static_cast<char*>(to);
  const int64_t last = count - kSize;
#pragma GCC unroll 4
  for (; last == 0 && rows > 0; --rows, source += from_stride, target += to_stride)
    copy_piece<V, kSize>(source, target);
  for (; rows > 0; --rows, source += from_stride, target += to_stride) {
    copy_piece<V, kSize>(source, target);
    copy_piece<V, kSize>(source + last, target + last);
  }
}

template <class V>
[[gnu::always_inline]] inline typename V::Bytes load_bytes(const void* place) {
  typename V::Bytes bytes;
  __builtin_memcpy(&bytes, place, sizeof bytes);
  return bytes;
}

/// Shuffles source rows that are 16 bytes apart, several to a vector. Gives the number of rows done.
template <class V, int kCount>
[[gnu::always_inline]] inline int64_t shuffle_whole_vectors(const ShuffleArgs& args,
                                                            const Shuffle* shuffles) {
  using Whole = WholeVector<V, uint8_t>;
  constexpr int kRows = V::kLanes / 4;
  typename Whole::Type indices[kCount];
  const uint8_t* sources[kCount];
  unrolled<kCount>([&](int i) __attribute__((always_inline)) {
    indices[i] = __builtin_bit_cast(typename Whole::Type, V::template repeat_words<4>(shuffles[i].indices));
    sources[i] = static_cast<const uint8_t*>(args.from) + shuffles[i].from;
  });
  auto* to = static_cast<char*>(args.to) + shuffles->to;
  int64_t row = 0;
  for (; row + kRows <= args.rows; row += kRows, to += kRows * args.to_stride) {
    typename Whole::Type bytes{};
    unrolled<kCount>([&](int i) __attribute__((always_inline)) {
      bytes |= V::shuffle_bytes(Whole::load(sources[i] + 16 * row), indices[i]);
    });
    V::template store_parts<kRows>(to, args.to_stride, kRows, 16,
                                   __builtin_bit_cast(typename V::Ints, bytes));
  }
  return row;
}

/// Goes down the rows with up to `kCount` shuffles of one target, whose indices then stay in registers.
template <class V, int kCount>
[[gnu::always_inline]] inline void shuffle_column(const ShuffleArgs& args, const Shuffle* shuffles,
                                                  int64_t count, bool adds) {
  using Bytes = typename V::Bytes;
  if constexpr (kCount > 1) {
    if (count < kCount) return shuffle_column<V, kCount - 1>(args, shuffles, count, adds);
  }
  Bytes indices[kCount];
  int64_t offsets[kCount];
#pragma GCC unroll 8
  for (int i = 0; i < kCount; ++i) {
    indices[i] = load_bytes<V>(shuffles[i].indices);
    offsets[i] = shuffles[i].from;
  }
  int64_t row = 0;
  if constexpr (V::kLanes >= 8) {
    if (args.from_stride == 16 && !adds) row = shuffle_whole_vectors<V, kCount>(args, shuffles);
  }
  const auto* from = static_cast<const char*>(args.from) + row * args.from_stride;
  auto* to = static_cast<char*>(args.to) + shuffles->to + row * args.to_stride;
  for (; row < args.rows; ++row, from += args.from_stride, to += args.to_stride) {
    Bytes bytes = adds ? load_bytes<V>(to) : Bytes{};
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) bytes |= V::shuffle_bytes(load_bytes<V>(from + offsets[i]), indices[i]);
    __builtin_memcpy(to, &bytes, sizeof bytes);
  }
}

template <class V>
void shuffle_bytes(const ShuffleArgs& shared_args) {
  constexpr int kMostAtOnce = 6;
  const ShuffleArgs args = shared_args;
  for (int64_t first = 0, count = 0; first < args.shuffle_count; first += count) {
    const Shuffle* shuffles = args.shuffles + first;
    count = 1;
    while (count < kMostAtOnce && first + count < args.shuffle_count && shuffles[count].to == shuffles->to)
      ++count;
    shuffle_column<V, kMostAtOnce>(args, shuffles, count, first > 0 && shuffles[-1].to == shuffles->to);
  }
}

/// Targets may overlap. Each is loaded before the one in front of it is stored, since a load that is partly
/// covered by a recent store must wait for it.
template <class V>
void merge_bytes(const ShuffleArgs& shared_args) {
  using Bytes = typename V::Bytes;
  const ShuffleArgs args = shared_args;
  const Bytes indices = load_bytes<V>(args.shuffles->indices);
  const auto kept = __builtin_bit_cast(Bytes, indices == kNoByte);
  const auto* from = static_cast<const char*>(args.from);
  auto* to = static_cast<char*>(args.to);
  Bytes next = load_bytes<V>(to);
  for (int64_t left = args.rows; left > 0; --left, from += args.from_stride, to += args.to_stride) {
    const Bytes merged = (next & kept) | V::shuffle_bytes(load_bytes<V>(from), indices);
    if (left > 1) next = load_bytes<V>(to + args.to_stride);
    __builtin_memcpy(to, &merged, sizeof merged);
  }
}

}  // namespace intaglio::kernels
