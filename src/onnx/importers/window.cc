#include "onnx/importers/window.h"

#include "base/shape.h"
#include "ops/layout.h"

namespace intaglio::onnx {

ops::Window read_window(const Call& call, const Shape& input, const Shape& kernel) {
  const size_t rank = kernel.size();
  require(input.size() == rank + 2, "its kernel has ", rank, " dimensions, but its input has the shape ",
          input);
  ops::Window window{kernel, call.integers("strides", Shape(rank, 1)),
                     call.integers("dilations", Shape(rank, 1)), call.integers("pads", Shape(2 * rank))};
  window.check();

  const std::string_view padding =
      call.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (padding == "VALID") window.pads.assign(2 * rank, 0);
  for (int64_t axis = 0; padding.starts_with("SAME") && axis < window.rank(); ++axis) {
    const int64_t size = input[axis + 2];
    const int64_t stride = window.strides[axis];
    const int64_t total =
        std::max<int64_t>((ceil_div(size, stride) - 1) * stride + window.extent(axis) - size, 0);
    window.pads[axis] = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pads[rank + axis] = total - window.pads[axis];
  }
  return window;
}

Node* channels_last(Node* x) {
  require(x->rank() >= 2, "an input of shape ", x->shape(), " has no channels");
  return ops::move_axis(x, 1, x->rank() - 1);
}

Node* channels_first(Node* x) { return ops::move_axis(x, x->rank() - 1, 1); }

}  // namespace intaglio::onnx
