// Turns a photograph into a model's input.
#pragma once

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"
#include "samples/codecs/photograph.h"

namespace intaglio {

/// Throws unless the mean and the deviation are 1 or 3 finite numbers each, and no deviation is zero.
void check_preprocessing(const Preprocessing& preprocessing);

/// A tensor of the input's type and shape, which must be NCHW, NHWC, CHW or HWC, with a batch of 1 and with
/// 3 channels or 1 (BT.601 luma). A shape that reads both ways has its channels first.
Tensor preprocess(const Photograph& photograph, const TensorSpec& input, const Preprocessing& preprocessing);

/// Whether the input has such a shape.
bool is_one_image(const TensorSpec& input);

/// For an input whose mean and deviation nobody has stated.
[[noreturn]] void refuse_pixels(const std::string& input);

}  // namespace intaglio
