#include "support/limits.h"

#include "support/fail.h"

namespace intaglio {

int64_t checked_byte_size(DType dtype, std::span<const int64_t> shape) {
  const int64_t bytes = element_count(shape) * size_of(dtype);
  if (bytes > kLargestTensorBytes) {
    fail(ErrorKind::unsupported, "a ", dtype, " tensor of shape ", shape_text(shape),
         " is over the limit of ", kLargestTensorBytes / kGibibyte,
         " GiB. Check that shape, or use a smaller input");
  }
  return bytes;
}

void check_arena_size(int64_t bytes) {
  if (bytes <= kLargestArenaBytes) return;
  fail(ErrorKind::unsupported, "the tensors that are live at once take ", bytes / kGibibyte,
       " GiB, which is over the limit of ", kLargestArenaBytes / kGibibyte, " GiB. Use a smaller input");
}

}  // namespace intaglio
