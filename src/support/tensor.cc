#include "intaglio/tensor.hpp"

#include "support/fail.h"
#include "support/limits.h"

namespace intaglio {

int64_t element_count(std::span<const int64_t> shape) {
  // Far above any real tensor, and far enough below 2^63 that byte offsets cannot overflow.
  constexpr int64_t kMostElements = int64_t{1} << 40;
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0 || size > kMostElements / product) {
      fail(ErrorKind::invalid_argument, "the shape ", join(shape, "x"),
           size < 0 ? " has a negative dimension" : " is over the limit of 2^40 elements");
    }
    empty = empty || size == 0;
    product *= std::max<int64_t>(size, 1);
  }
  return empty ? 0 : product;
}

bool TensorSpec::admits(std::span<const int64_t> lengths) const {
  bool fits = lengths.size() == shape.size();
  for (int64_t axis = 0; fits && axis < std::ssize(shape); ++axis) {
    fits = std::ranges::count(bounded_axes, axis) > 0 ? lengths[axis] >= 0 && lengths[axis] <= shape[axis]
                                                      : lengths[axis] == shape[axis];
  }
  return fits;
}

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(checked_byte_size(dtype, shape_)) {}

Tensor::Tensor(DType dtype, Shape shape, std::span<const std::byte> bytes)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(bytes.begin(), bytes.end()) {
  const int64_t expected = element_count(shape_) * size_of(dtype);
  if (std::ssize(bytes) != expected) {
    fail(ErrorKind::invalid_argument, "a ", dtype, " tensor of shape ", shape_, " takes ", expected,
         " bytes, but ", bytes.size(), " were given");
  }
  // Any byte but 0 is true to NumPy and in files, while C++ allows only 1.
  if (dtype == DType::boolean) {
    for (std::byte& value : bytes_) value = std::min(value, std::byte{1});
  }
}

void Tensor::reshape(Shape shape) {
  if (element_count(shape) != size()) {
    fail(ErrorKind::invalid_argument, "cannot reshape ", shape_, " to ", shape, ": their sizes differ");
  }
  shape_ = std::move(shape);
}

void Tensor::expect_dtype(DType dtype) const {
  if (dtype != dtype_) fail(ErrorKind::invalid_argument, "a ", dtype_, " tensor was read as ", dtype);
}

}  // namespace intaglio
