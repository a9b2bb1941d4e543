// What the convolutions and pools share.
#pragma once

#include <functional>

#include "compiler/ops/window.h"
#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// Reads strides, dilations, pads and auto_pad for a channels-first input.
ops::Window read_window(const Call& call, const Shape& input, const Shape& kernel);

std::string_view read_auto_pad(const Call& call);

/// The sizes between the batch and the channels of a channels-last tensor. They must not be bounded.
Shape spatial_shape(const Node* x);
Shape output_shape(const ops::Window& window, const Shape& image);

/// Visits where each tap of each output pixel lies, which may be in the padding around the image.
void for_each_tap(const ops::Window& window, const Shape& image,
                  const std::function<void(const Shape&)>& visit);
/// The flat index of the pixel that each tap reads, or `kOutside`, in the order of `for_each_tap`.
Shape tap_sources(const ops::Window& window, const Shape& image);

/// ONNX has channels second; the primitives have them last.
Node* channels_last(Node* x);
Node* channels_first(Node* x);

/// The first input, which is channels-first, with each bounded spatial axis as a size. Throws for one whose
/// length comes with the data.
Node* image_of(const Call& call);

/// With a stride, "SAME" padding depends on the size. Along each axis that is a size, this pads the
/// channels-last `x` with `filler` by what `window` cannot, and changes the window's pads to match.
Node* with_varying_pads(const Call& call, Node* x, ops::Window& window, double filler);

}  // namespace intaglio::onnx
