#include <bit>

#include "base/arithmetic.h"
#include "kernels/registry.h"
#include "runtime/sliding.h"
#include "runtime/steps/steps.h"

namespace intaglio::runtime {

std::unique_ptr<Operation> prepare_pool(const Preparation& preparation) {
  const View& input = preparation.input(0);
  const kernels::Storage storage = kernels::storage_of(input.dtype);
  const auto reduction = static_cast<Reduction>(preparation.parameter("reduction", 0, kReductionCount - 1));
  require(reduction == Reduction::max || (reduction == Reduction::sum && storage == kernels::kFloat32),
          "it has no kernel for its reduction");
  require(input.shape.size() >= 3, "its input has no spatial axis");
  const Window window(preparation, preparation.parameters("kernel", input.shape.size() - 2, 1, INT32_MAX));

  const int32_t padding =
      storage == kernels::kFloat32 ? std::bit_cast<int32_t>(arithmetic::start_of(reduction)) : INT32_MIN;
  return std::make_unique<Sliding>(
      preparation, window,
      reduction == Reduction::max ? preparation.kernels.max_pool[storage] : preparation.kernels.sum_pool,
      Sliding::Constants{.padding =
                             std::vector(round_up(input.shape.back(), kernels::kColumnBlock), padding)});
}

}  // namespace intaglio::runtime
