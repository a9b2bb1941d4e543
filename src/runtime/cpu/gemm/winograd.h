// 3x3 convolutions of bytes with a quarter of the multiplications, and exactly the same sums.
#pragma once

#include "runtime/cpu/gemm/conv_weights.h"
#include "runtime/cpu/window/window.h"

namespace intaglio::runtime {

/// Null unless Winograd fits the convolution, is exact for its weights, and should be faster on this CPU.
std::unique_ptr<Operation> prepare_winograd(const Preparation& preparation, const ConvWeights& weights,
                                            const Window& window);

}  // namespace intaglio::runtime
