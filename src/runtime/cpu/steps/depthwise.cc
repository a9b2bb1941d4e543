#include "runtime/cpu/kernels/registry.h"
#include "runtime/cpu/steps/steps.h"
#include "runtime/cpu/window/sliding.h"

namespace intaglio::runtime {

std::unique_ptr<Operation> prepare_depthwise(const Preparation& preparation) {
  const Filter filter(preparation);
  require(filter.group_inputs == 1 && filter.group_outputs == 1, "it is not depthwise");
  const kernels::Storage storage = kernels::storage_of(preparation.input(0).dtype);
  // Up to here, sums of bytes are below 2^24.
  const bool is_long = storage == kernels::kUint8 && filter.depth() > 512;
  return std::make_unique<Sliding>(
      preparation, Window(preparation, filter.kernel),
      is_long ? preparation.kernels.long_depthwise : preparation.kernels.depthwise[storage],
      filter.zero_points, &filter);
}

}  // namespace intaglio::runtime
