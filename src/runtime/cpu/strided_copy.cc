#include "runtime/cpu/strided_copy.h"

#include <numeric>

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

}  // namespace

StridedCopy::StridedCopy(const kernels::Kernels& kernels, std::span<const int64_t> shape,
                         const int64_t* from_strides, const int64_t* to_strides, int64_t element_bytes,
                         bool owns_target)
    : kernels_(kernels),
      rows_(in_destination_order(shape, from_strides, to_strides)),
      matrix_{.across = {rows_.run_length(), rows_.run_strides()[0], rows_.run_strides()[1]},
              .element_bytes = element_bytes,
              .may_rewrite_gaps = owns_target} {
  rows_.drop_runs();
  // Short rows that repeat, as in upsampling, would else be copied a few at a time. Other threads' rows may
  // then lie between those of a run.
  if (rows_.run_strides()[0] == 0 && from_stride() == 1 && columns() * element_bytes < 256) {
    rows_.lengthen_runs();
    matrix_.may_rewrite_gaps = false;
  }
  matrix_.down = {rows_.run_length(), rows_.run_strides()[0], rows_.run_strides()[1]};
}

void StridedCopy::copy_rows(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const {
  MatrixCopy part = matrix_;
  rows_.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
    part.down.size = count;
    part.run(kernels_, from + offsets[0] * part.element_bytes, to + offsets[1] * part.element_bytes);
  });
}

}  // namespace intaglio::runtime
