#include "compiler/targets/target.h"

namespace intaglio {

void TargetDescription::restrict(CompileOptions& options) const {
  if (options.precision == Precision::float32) return;
  if (!has_per_channel_activations || options.round_products)
    options.activation_scales = ActivationScales::per_tensor;
  if (!has_zero_points) options.symmetric = true;
}

TargetDescription cpu_target() {
  // With int16 activations, int16 weights are as fast as int8 ones, and many layers gain almost nothing
  // without them. A depthwise product takes a lane of 32 bits at any precision.
  return {.rungs = {{Precision::int8, {{kUint8Activations, kInt8Weights, true}, {1, 6, 16}}},
                    {Precision::int16, {{kInt16Activations, kInt16Weights}, {2, 7, 24}}}},
          .float_costs = {5, 11, 48},
          .has_float = true,
          .has_per_channel_activations = true,
          .has_zero_points = true,
          .has_quantized_attention = true};
}

TargetDescription portable_qdq_target() {
  TargetDescription target = cpu_target();
  target.has_per_channel_activations = false;
  target.takes_pixel_codes = false;
  target.has_quantized_attention = false;
  return target;
}

}  // namespace intaglio
