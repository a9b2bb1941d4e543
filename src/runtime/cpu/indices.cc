#include "runtime/cpu/indices.h"

#include <tuple>

#include "runtime/cpu/walk.h"
#include "support/elementwise.h"

namespace intaglio::runtime {
namespace {

/// Negative for an index outside [-size, size), which makes one of two sums negative. Not every CPU can
/// compare vectors of int64, but all can add them.
int64_t sign_of(int64_t index, uint64_t size) { return (size + index) | (size - 1 - index); }

bool are_in_range(const int64_t* indices, int64_t count, int64_t size) {
  return bits_of_any<int64_t>(count, [=](int64_t i) { return sign_of(indices[i], size); }) >= 0;
}

}  // namespace

void check_indices(const Operand& indices, int64_t size) {
  // An index that repeats along an axis is checked once.
  std::array sizes = indices.sizes;
  for (int axis = 0; axis < indices.rank; ++axis) {
    if (indices.strides[axis] == 0) sizes[axis] = std::min<int64_t>(sizes[axis], 1);
  }
  const Walk walk(std::span<const int64_t>(sizes).first(indices.rank), {indices.strides.data()});
  walk.for_each_run(0, walk.count(), [&](int64_t /*position*/, int64_t count, const auto& offsets) {
    if (walk.run_strides()[0] == 1 && are_in_range(indices.at<int64_t>(offsets[0]), count, size)) return;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = *indices.at<int64_t>(offsets[0] + i * walk.run_strides()[0]);
      if (index < -size || index >= size) {
        fail(ErrorKind::invalid_argument, "index ", index, " is out of range for an axis of size ", size,
             ". Check the input that it comes from.");
      }
    }
  });
}

void wrap_indices(const Operand& indices, int64_t size, const Operand& output) {
  int64_t signs = 0;
  const Walk walk(indices.shape(), {indices.strides.data(), output.strides.data()});
  walk.for_each_run(0, walk.count(), [&](int64_t /*position*/, int64_t count, const auto& offsets) {
    // These are local copies, since a store of an index could alias what the lambda refers to.
    auto [strides, length, signs_here] = std::tuple(walk.run_strides(), size, signs);
    const int64_t* from = indices.at<int64_t>(offsets[0]);
    int64_t* to = output.at<int64_t>(offsets[1]);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = from[i * strides[0]];
      signs_here |= sign_of(index, length);
      to[i * strides[1]] = index < 0 ? index + length : index;
    }
    signs = signs_here;
  });
  if (signs < 0) check_indices(indices, size);
}

}  // namespace intaglio::runtime
