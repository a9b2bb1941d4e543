#include "program/view.h"

#include "support/dtype.h"
#include "support/fail.h"
#include "support/shape.h"

namespace intaglio {

int64_t extent_of(const View& view) {
  constexpr int64_t kLargest = int64_t{1} << 48;
  const bool empty = element_count(view.shape) == 0;
  int64_t last = 0;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const int64_t stride = view.strides[axis];
    require(stride >= 0 && stride <= kLargest / std::max<int64_t>(view.shape[axis], 1),
            "a stride out of range");
    last += (view.shape[axis] - 1) * stride;
  }
  return empty ? 0 : (last + 1) * size_of(view.dtype);
}

void require_rows(const View& view) {
  require(!view.shape.empty() && (view.shape.back() <= 1 || view.strides.back() == 1),
          "its rows are not contiguous");
}

void require_float_rows(std::initializer_list<const View*> views) {
  for (const View* view : views) {
    require(view->dtype == DType::f32, "it takes only floats");
    require_rows(*view);
  }
}

void require_computable(const View& view) {
  require(view.dtype == DType::f32 || !is_float(view.dtype), "it cannot compute in ", view.dtype);
}

void require_index_for_each(const View& listed, const View& indices, const View& indexed, int64_t axis) {
  require_same_but(listed, indexed, axis);
  require(indices.dtype == DType::i64 && indices.shape == listed.shape && listed.dtype == indexed.dtype,
          "its operands do not fit");
}

void require_scalar(const View& view, DType dtype) {
  require(view.dtype == dtype && view.shape.empty(), "an input is not a ", dtype, " scalar");
}

void require_same_but(const View& a, const View& b, int64_t axis) {
  Shape expected = a.shape;
  if (axis >= 0 && axis < std::ssize(expected) && b.shape.size() == expected.size())
    expected[axis] = b.shape[axis];
  require(axis >= 0 && axis < std::ssize(expected) && expected == b.shape, "the shapes ", a.shape, " and ",
          b.shape, " do not fit");
}

}  // namespace intaglio
