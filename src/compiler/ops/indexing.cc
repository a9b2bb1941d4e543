#include "compiler/ops/indexing.h"

#include <numeric>

#include "support/fail.h"

namespace intaglio::ops {

void copy_elements(const Tensor& source, int64_t from, Tensor& target, int64_t to, int64_t count) {
  const int64_t bytes = size_of(source.dtype());
  std::copy_n(source.bytes().data() + from * bytes, count * bytes, target.bytes().data() + to * bytes);
}

void read_strided(const Tensor& source, int64_t offset, const Shape& strides, Tensor& result) {
  Shape rows = result.shape();
  const int64_t columns = rows.empty() ? 1 : std::exchange(rows.back(), 1);
  const int64_t stride = strides.empty() ? 0 : strides.back();
  const int64_t bytes = size_of(source.dtype());
  std::byte* next = result.bytes().data();
  for_each_index(rows, [&](const Shape& index) {
    const int64_t first = std::inner_product(index.begin(), index.end(), strides.begin(), offset);
    for (int64_t column = 0; column < columns; ++column) {
      const std::byte* element = source.bytes().data() + (first + column * stride) * bytes;
      next = bytes == 4 ? std::copy_n(element, 4, next)
                        : std::copy_n(element, bytes, next);  // weights are large
    }
  });
}

Tensor broadcast_to(const Tensor& source, const Shape& shape) {
  if (source.shape() == shape) return source;
  Shape strides = dense_strides(source.shape());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (source.shape()[axis] == shape[axis]) continue;
    if (source.shape()[axis] != 1)
      fail(ErrorKind::invalid_argument, "the shapes ", source.shape(), " and ", shape, " do not fit");
    strides[axis] = 0;
  }
  Tensor result(source.dtype(), shape);
  read_strided(source, 0, strides, result);
  return result;
}

int64_t checked_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) {
    fail(ErrorKind::invalid_argument, "index ", index, " is out of range for an axis of size ", size);
  }
  return index < 0 ? index + size : index;
}

void require_static(const Node& value, int64_t axis, std::string_view purpose) {
  const Node* length = value.type.dim(axis).length;
  if (length == nullptr) return;
  fail(ErrorKind::unsupported, "axis ", axis, " of its ", value.shape(), " input varies in length, but ",
       purpose, " needs a fixed size there. ",
       length->is(kSize) ? "Compile the model for a fixed height and width"
                         : "Pad that axis to a fixed size first");
}

void require_dtype(const Node& value, DType dtype) {
  require(value.dtype() == dtype, "an input is ", value.dtype(), " where ", dtype, " is needed");
}

}  // namespace intaglio::ops
