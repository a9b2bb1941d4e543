// Turns a photograph into a model's input.
#pragma once

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"
#include "samples/codecs/photograph.h"

namespace intaglio {

/// Throws unless the mean and the deviation are 1 or 3 finite numbers each, and no deviation is zero.
void check_preprocessing(const Preprocessing& preprocessing);

/// Returns a tensor of the input's type and shape. That must be NCHW, NHWC, CHW or HWC, with a batch that is
/// 1 or bounded, and with 3 channels or 1 (BT.601 luma). A bounded height and width keep the photograph's
/// ratio. An ambiguous shape counts as channels-first.
Tensor preprocess(const Photograph& photograph, const TensorSpec& input, const Preprocessing& preprocessing);

/// Undoes the normalization and the order of colours of one image. It keeps its size and any padding.
Photograph as_photograph(const Tensor& image, const Preprocessing& preprocessing);

/// Throws the error for a photograph given to an input whose mean and deviation nobody has stated.
[[noreturn]] void refuse_pixels(const std::string& input);

}  // namespace intaglio
