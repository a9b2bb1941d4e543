#include "runtime/cpu/strided_copy.h"

#include <cstring>
#include <numeric>

#include "runtime/cpu/elements.h"

namespace intaglio::runtime {
namespace {

/// Visits the axes in the order of the destination, whose stores are then as close together as they can be.
Walk in_destination_order(std::span<const int64_t> shape, const int64_t* from_strides,
                          const int64_t* to_strides) {
  std::array<int, kMaxRank> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(std::span(order).first(shape.size()), [&](int a, int b) {
    return std::pair(-to_strides[a], a) < std::pair(-to_strides[b], b);
  });
  std::array<int64_t, kMaxRank> sizes{};
  std::array<int64_t, kMaxRank> from{};
  std::array<int64_t, kMaxRank> to{};
  for (size_t i = 0; i < shape.size(); ++i) {
    sizes[i] = shape[order[i]];
    from[i] = from_strides[order[i]];
    to[i] = to_strides[order[i]];
  }
  return {std::span(sizes).first(shape.size()), {from.data(), to.data()}};
}

struct Axis {
  int64_t size;
  int64_t from_stride;
  int64_t to_stride;
};

/// Copies in pieces along the inner axis, so that the cache lines of one piece serve all of the outer axis.
template <class T>
void copy_matrix(const T* from, T* to, Axis outer, Axis inner) {
  constexpr int64_t kPiece = 128;
  for (int64_t first = 0; first < inner.size; first += kPiece) {
    const int64_t count = std::min(kPiece, inner.size - first);
    for (int64_t i = 0; i < outer.size; ++i) {
      const T* source = from + i * outer.from_stride + first * inner.from_stride;
      T* target = to + i * outer.to_stride + first * inner.to_stride;
#pragma GCC unroll 4
      for (int64_t j = 0; j < count; ++j) target[j * inner.to_stride] = source[j * inner.from_stride];
    }
  }
}

/// Writes `count` consecutive copies of a row that is one `T` long.
template <class T>
void repeat_row(const std::byte* from, std::byte* to, int64_t count) {
  std::array<T, 16 / sizeof(T)> rows;
  std::memcpy(rows.data(), from, sizeof(T));
  rows.fill(rows.front());
  for (; count >= std::ssize(rows); count -= std::ssize(rows), to += sizeof rows)
    std::memcpy(to, &rows, sizeof rows);
  for (; count > 0; --count, to += sizeof(T)) std::memcpy(to, &rows, sizeof(T));
}

}  // namespace

StridedCopy::StridedCopy(const kernels::Kernels& kernels, std::span<const int64_t> shape,
                         const int64_t* from_strides, const int64_t* to_strides, int64_t element_bytes)
    : kernels_(kernels),
      element_bytes_(element_bytes),
      rows_(in_destination_order(shape, from_strides, to_strides)),
      columns_(rows_.run_length()),
      from_stride_(rows_.run_strides()[0]),
      to_stride_(rows_.run_strides()[1]) {
  rows_.drop_runs();
  // Short rows that repeat, as in upsampling, would else be copied a few at a time.
  if (rows_.run_strides()[0] == 0 && from_stride_ == 1 && columns_ * element_bytes < 256)
    rows_.lengthen_runs();
}

void StridedCopy::copy_rows(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const {
  rows_.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
    const Axis down{count, rows_.run_strides()[0], rows_.run_strides()[1]};
    const Axis across{columns_, from_stride_, to_stride_};
    const std::byte* source = from + offsets[0] * element_bytes_;
    std::byte* target = to + offsets[1] * element_bytes_;
    if (from_stride_ == 1 && to_stride_ == 1) {
      const int64_t bytes = columns_ * element_bytes_;
      if (down.from_stride == 0 && down.to_stride == columns_ && (bytes == 2 || bytes == 4 || bytes == 8))
        return visit_size(bytes, [&]<class T>(T) { repeat_row<T>(source, target, count); });
      return kernels_.copy_bytes(source, down.from_stride * element_bytes_, target,
                                 down.to_stride * element_bytes_, count, bytes);
    }
    if (element_bytes_ == 4 && down.from_stride == 1 && to_stride_ == 1 && count >= 4 && columns_ >= 4)
      return kernels_.transpose_words(source, 4 * from_stride_, target, 4 * down.to_stride, count, columns_);
    visit_size(element_bytes_, [&]<class T>(T) {
      if (from_stride_ == 0 && to_stride_ == 1) {
        for (int64_t row = 0; row < count; ++row) {
          std::fill_n(reinterpret_cast<decltype(T::bits)*>(target) + row * down.to_stride, columns_,
                      reinterpret_cast<const T*>(source)[row * down.from_stride].bits);
        }
        return;
      }
      const bool narrow = columns_ < 16 && count > columns_;
      copy_matrix(reinterpret_cast<const T*>(source), reinterpret_cast<T*>(target), narrow ? across : down,
                  narrow ? down : across);
    });
  });
}

}  // namespace intaglio::runtime
