#include "runtime/cpu/matrix_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/cpu/elements.h"

namespace intaglio::runtime {
namespace {

using kernels::kShuffleBytes;

/// Fewer rows do not repay the planning of a shuffle.
constexpr int64_t kFewestShuffledRows = 48;

/// Moves as many rows as fit in 16 bytes with each shuffle. Gives the number of rows done, which may be 0.
int64_t shuffle_short_rows(const kernels::Kernels& kernels, const MatrixCopy& copy, const std::byte* from,
                           std::byte* to) {
  const auto& [down, across, bytes, may_rewrite_gaps] = copy;
  const int64_t from_row = ((across.size - 1) * across.from_stride + 1) * bytes;
  const int64_t to_row = ((across.size - 1) * across.to_stride + 1) * bytes;
  const int64_t from_step = down.from_stride * bytes;
  const int64_t to_step = down.to_stride * bytes;
  const bool has_gaps = to_step != across.size * bytes;
  if (down.size < kFewestShuffledRows || to_step > kShuffleBytes || from_row > kShuffleBytes ||
      to_row > to_step || (has_gaps && !may_rewrite_gaps))
    return 0;
  int64_t together = kShuffleBytes / to_step;
  if (from_step > 0) together = std::min(together, (kShuffleBytes - from_row) / from_step + 1);
  const bool is_plain_row = across.from_stride == 1 && across.to_stride == 1;
  if (together == 1 && (is_plain_row || has_gaps)) return 0;

  kernels::Shuffle shuffle{};
  std::ranges::fill(shuffle.indices, kernels::kNoByte);
  for (int64_t row = 0; row < together; ++row) {
    for (int64_t byte = 0; byte < across.size * bytes; ++byte) {
      const int64_t column = byte >> std::countr_zero(static_cast<uint64_t>(bytes));
      shuffle.indices[row * to_step + column * (across.to_stride - 1) * bytes + byte] =
          row * from_step + column * (across.from_stride - 1) * bytes + byte;
    }
  }
  // The last shuffle must end inside both matrices.
  const auto shuffles_within = [&](int64_t step, int64_t row) {
    return ((down.size - 1) * step + row - kShuffleBytes) / (together * step) + 1;
  };
  int64_t count = std::min(down.size / together, shuffles_within(to_step, to_row));
  std::array<std::byte, kShuffleBytes> only_row{};
  if (from_step > 0) {
    count = std::min(count, shuffles_within(from_step, from_row));
  } else {
    std::copy_n(std::exchange(from, only_row.data()), from_row, only_row.data());
  }
  (has_gaps ? kernels.merge_bytes : kernels.shuffle_bytes)(
      {from, together * from_step, to, together * to_step, count, &shuffle, 1});
  return count * together;
}

/// Every CPU can store this much at once.
constexpr int64_t kStoreBytes = 16;

/// Fills each row, of at least `kStoreBytes`, with one element.
template <class T>
void fill_rows(const T* from, T* to, CopyAxis down, int64_t columns) {
  for (int64_t row = 0; row < down.size; ++row, from += down.from_stride, to += down.to_stride) {
    std::array<decltype(T::bits), kStoreBytes / sizeof(T)> copies;
    copies.fill(from->bits);
    const int64_t last = columns - std::ssize(copies);
    for (int64_t column = 0; column < last; column += std::ssize(copies))
      std::memcpy(to + column, &copies, kStoreBytes);
    std::memcpy(to + last, &copies, kStoreBytes);
  }
}

/// Copies in pieces along the inner axis, so that the cache lines of one piece serve all of the outer axis.
template <class T>
void copy_elements(const T* from, T* to, CopyAxis outer, CopyAxis inner) {
  // Elements that are a multiple of 1024 bytes apart fall in a few cache sets, which a long piece would
  // overflow.
  const bool shares_sets = std::max(inner.from_stride, inner.to_stride) * sizeof(T) % 1024 == 0;
  const int64_t piece = shares_sets ? 8 : 128;
  for (int64_t first = 0; first < inner.size; first += piece) {
    const int64_t count = std::min(piece, inner.size - first);
    for (int64_t i = 0; i < outer.size; ++i) {
      const T* source = from + i * outer.from_stride + first * inner.from_stride;
      T* target = to + i * outer.to_stride + first * inner.to_stride;
#pragma GCC unroll 4
      for (int64_t j = 0; j < count; ++j) target[j * inner.to_stride] = source[j * inner.from_stride];
    }
  }
}

/// For what no shuffle has taken.
void copy_rest(const kernels::Kernels& kernels, const MatrixCopy& copy, const std::byte* from,
               std::byte* to) {
  const CopyAxis& down = copy.down;
  const CopyAxis& across = copy.across;
  const int64_t bytes = copy.element_bytes;
  if (across.size == 1 || (across.from_stride == 1 && across.to_stride == 1))
    return kernels.copy_bytes(from, down.from_stride * bytes, to, down.to_stride * bytes, down.size,
                              across.size * bytes);
  visit_size(bytes, [&]<class T>(T) {
    const auto* source = reinterpret_cast<const T*>(from);
    auto* target = reinterpret_cast<T*>(to);
    if (across.from_stride == 0 && across.to_stride == 1 && across.size * bytes >= kStoreBytes)
      return fill_rows(source, target, down, across.size);
    const bool is_narrow = across.size < 16 && down.size > across.size;
    copy_elements(source, target, is_narrow ? across : down, is_narrow ? down : across);
  });
}

}  // namespace

bool MatrixCopy::is_transposition() const {
  return element_bytes <= 4 && down.from_stride == 1 && across.to_stride == 1 && across.from_stride > 1 &&
         std::min(down.size, across.size) >= (element_bytes == 1 ? 8 : 4);
}

void MatrixCopy::run(const kernels::Kernels& kernels, const std::byte* from, std::byte* to) const {
  if (down.size == 0 || across.size == 0) return;
  if (is_transposition()) {
    return kernels.transpose[element_bytes / 2](from, across.from_stride * element_bytes, to,
                                                down.to_stride * element_bytes, down.size, across.size);
  }
  // A long row whose elements lie a few bytes apart in the target is a matrix of its own, with one column.
  if (may_rewrite_gaps && across.size >= kShuffleBytes * kShuffleBytes && across.to_stride > 1 &&
      across.to_stride * element_bytes < kShuffleBytes) {
    for (int64_t row = 0; row < down.size; ++row) {
      MatrixCopy{across, {1, 1, 1}, element_bytes, true}.run(
          kernels, from + row * down.from_stride * element_bytes, to + row * down.to_stride * element_bytes);
    }
    return;
  }
  const int64_t done = shuffle_short_rows(kernels, *this, from, to);
  MatrixCopy rest = *this;
  rest.down.size -= done;
  if (rest.down.size > 0) {
    copy_rest(kernels, rest, from + done * down.from_stride * element_bytes,
              to + done * down.to_stride * element_bytes);
  }
}

}  // namespace intaglio::runtime
