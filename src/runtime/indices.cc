#include "runtime/indices.h"

#include "runtime/walk.h"

namespace intaglio::runtime {

void check_indices(const Operand& indices, int64_t size) {
  const Walk walk(indices.shape(), {indices.strides.data()});
  walk.for_each_run(0, walk.count(), [&](int64_t position, int64_t count, const auto& offsets) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t index = *indices.at<int64_t>(offsets[0] + i * walk.run_strides()[0]);
      if (index < -size || index >= size) {
        fail(ErrorKind::invalid_argument, "index ", index, ", at position ", position + i,
             " of the indices, is out of range for an axis of size ", size,
             ". Check the input that it comes from.");
      }
    }
  });
}

}  // namespace intaglio::runtime
