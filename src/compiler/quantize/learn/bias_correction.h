// Rounding an activation is not neutral. Values that crowd in one place, as after a GELU or a shifted Relu,
// all move the same way, and clipped ones all move inwards. No later sum averages such an error out.
#pragma once

#include "compiler/evaluate/sample_pass.h"
#include "compiler/quantize/plan.h"

namespace intaglio::quantize {

/// Takes each kernel's usual mean error out of its biases, for the kernels of one precision. A kernel is
/// measured on the float model's input, so its correction holds whatever precisions the others get.
void learn_biases(const Graph& graph, const SamplePass& samples, Precision precision, Plan& plan);

}  // namespace intaglio::quantize
