#include "frontends/onnx/importers/window.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/rearrangement.h"
#include "support/shape.h"

namespace intaglio::onnx {

ops::Window read_window(const Call& call, const Shape& input, const Shape& kernel) {
  const size_t rank = kernel.size();
  require(input.size() == rank + 2, "its kernel has ", rank, " dimensions, but its input has the shape ",
          input);
  ops::Window window{kernel, call.integers("strides", Shape(rank, 1)),
                     call.integers("dilations", Shape(rank, 1)), call.integers("pads", Shape(2 * rank))};
  window.check();

  const std::string_view padding = read_auto_pad(call);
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

std::string_view read_auto_pad(const Call& call) {
  return call.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Shape spatial_shape(const Node* x) {
  for (int64_t axis = 1; axis < x->rank(); ++axis) ops::require_static(*x, axis, "an image");
  return {x->shape().begin() + 1, x->shape().end() - 1};
}

Shape output_shape(const ops::Window& window, const Shape& image) {
  Shape output(window.rank());
  for (int64_t axis = 0; axis < window.rank(); ++axis) output[axis] = window.output_size(axis, image[axis]);
  return output;
}

void for_each_tap(const ops::Window& window, const Shape& image,
                  const std::function<void(const Shape&)>& visit) {
  const Shape outputs = output_shape(window, image);
  checked_byte_size(DType::i64, Shape{element_count(outputs), element_count(window.kernel)});
  Shape place(window.rank());
  ops::for_each_index(outputs, [&](const Shape& output) {
    ops::for_each_index(window.kernel, [&](const Shape& tap) {
      for (int64_t axis = 0; axis < window.rank(); ++axis)
        place[axis] =
            output[axis] * window.strides[axis] + tap[axis] * window.dilations[axis] - window.pads[axis];
      visit(place);
    });
  });
}

Shape tap_sources(const ops::Window& window, const Shape& image) {
  Shape sources;
  for_each_tap(window, image, [&](const Shape& place) {
    int64_t pixel = 0;
    for (size_t axis = 0; axis < image.size() && pixel != kOutside; ++axis)
      pixel = place[axis] >= 0 && place[axis] < image[axis] ? pixel * image[axis] + place[axis] : kOutside;
    sources.push_back(pixel);
  });
  return sources;
}

Node* image_of(const Call& call) {
  Node* x = call.input(0);
  for (const int64_t axis : x->type.bounded_axes()) {
    if (axis < 2) continue;
    const std::optional size = ops::as_size(x->type.dim(axis).length, true);
    if (!size) {
      refuse("the length of axis ", axis,
             " of its input comes with the data, but a window needs one that follows from "
             "the inputs' shapes. Pad that axis to a fixed size first");
    }
    x = ops::conform(x, axis, ops::bounded_dim(ops::length_of(call.graph(), *size), x->shape()[axis]));
  }
  return x;
}

Node* with_varying_pads(const Call& call, Node* x, ops::Window& window, double filler) {
  using namespace ops;
  const std::string_view padding = read_auto_pad(call);
  for (int64_t axis = 0; padding.starts_with("SAME") && axis < window.rank(); ++axis) {
    const Dim size = x->type.dim(axis + 1);
    const Dim stride{window.strides[axis]};
    if (!is_size(size)) continue;
    // The size appears once in each of these, so their bounds are tight however it was computed.
    const Dim after_last_start = calculate(Function::fmod, strided(size, -1, 1), stride);
    const Dim total = calculate(Function::max, Dim{window.extent(axis) - 1} - after_last_start, {0});
    Dim before = total / Dim{2};
    Dim after = divided_up(total, 2);
    if (padding == "SAME_LOWER") std::swap(before, after);
    window.pads[axis] = least_of(before);
    // Less than a stride of padding too much after the end adds no output.
    window.pads[window.rank() + axis] = after.size;
    if (before.length == nullptr) continue;
    const Type border = x->type.with(axis + 1, before - Dim{window.pads[axis]});
    x = concat({expand_to(filled(call.graph(), x->dtype(), {}, filler), border.dims()), x}, axis + 1);
  }
  return x;
}

Node* channels_last(Node* x) {
  require(x->rank() >= 2, "an input of shape ", x->shape(), " has no channels");
  return ops::move_axis(x, 1, x->rank() - 1);
}

Node* channels_first(Node* x) { return ops::move_axis(x, x->rank() - 1, 1); }

}  // namespace intaglio::onnx
