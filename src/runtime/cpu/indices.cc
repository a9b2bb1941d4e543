#include "runtime/cpu/indices.h"

#include "runtime/cpu/walk.h"

namespace intaglio::runtime {
namespace {

/// An index is outside [-size, size) if it makes one of two sums negative. Not every CPU can compare vectors
/// of int64, but all can add them.
bool are_in_range(const int64_t* indices, int64_t count, uint64_t size) {
  constexpr int64_t kGroup = 8;
  const auto signs_of = [size](uint64_t index) { return (size + index) | (size - 1 - index); };
  std::array<uint64_t, kGroup> signs{};
  for (; count >= kGroup; count -= kGroup, indices += kGroup) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kGroup; ++i) signs[i] |= signs_of(indices[i]);
  }
  for (int64_t i = 0; i < count; ++i) signs[0] |= signs_of(indices[i]);
  return std::ranges::max(signs) <= INT64_MAX;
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

}  // namespace intaglio::runtime
