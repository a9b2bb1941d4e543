#pragma once

#include "numerics/sampling.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

inline GridSampling grid_sampling_of(const Preparation& preparation) {
  return {static_cast<GridSampling::Mode>(preparation.parameter("mode", 0, 2)),
          static_cast<GridSampling::Padding>(preparation.parameter("padding", 0, 2)),
          preparation.parameter("align_corners", 0, 1) == 1};
}

}  // namespace intaglio::runtime
