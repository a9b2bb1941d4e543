#include "runtime/cpu/kernels/registry.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/window/sliding.h"

namespace intaglio::runtime {

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Depthwise& kind) {
  const ConvWeights weights(preparation, kind);
  const kernels::Storage storage = kernels::storage_of(preparation.input(0).dtype);
  // With up to 512 taps, a sum of byte products is below 2^24, and so is exact as a float.
  const bool is_long = storage == kernels::kUint8 && weights.depth() > 512;
  return std::make_unique<Sliding>(
      preparation, Window(preparation.step, kind, weights.kernel),
      is_long ? preparation.kernels.long_depthwise : preparation.kernels.depthwise[storage],
      weights.zero_points, &weights);
}

}  // namespace intaglio::runtime
