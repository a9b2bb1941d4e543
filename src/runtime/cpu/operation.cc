#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

const View& Preparation::input(size_t index) const {
  require(index < step.inputs.size(), "input ", index, " is missing");
  return step.inputs[index];
}

const std::byte* Preparation::constant(size_t index, DType dtype, const Shape& shape) const {
  const View& view = input(index);
  require(view.space == Space::constants && view.dtype == dtype && view.shape == shape &&
              view.strides == dense_strides(shape),
          "input ", index, " is not a dense ", dtype, " constant of shape ", shape);
  return constants.data() + view.offset;
}

const Shape& Preparation::parameters(const std::string& name, size_t count, int64_t lowest,
                                     int64_t highest) const {
  const auto found = step.parameters.find(name);
  require(found != step.parameters.end() && found->second.size() == count, "it needs ",
          counted(count, "value"), " for ", name);
  for (const int64_t value : found->second)
    require(lowest <= value && value <= highest, name, " is out of range");
  return found->second;
}

bool is_constant_row(const View& view) {
  bool is_one_row = view.space == Space::constants;
  for (size_t axis = 0; axis + 1 < view.shape.size(); ++axis)
    is_one_row &= view.strides[axis] == 0 || view.shape[axis] == 1;
  return is_one_row;
}

void require_rows(const View& view) {
  require(!view.shape.empty() && (view.shape.back() <= 1 || view.strides.back() == 1),
          "its rows are not contiguous");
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

}  // namespace intaglio::runtime
