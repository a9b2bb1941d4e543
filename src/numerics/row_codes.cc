#include "numerics/row_codes.h"

#include <array>

namespace intaglio::arithmetic {

static constexpr auto kOffsets = [] {
  std::array<float, kDitherPeriod> offsets{};
  for (int64_t i = 0; i < kDitherPeriod; ++i)
    offsets[i] = (static_cast<float>(39 * i % kDitherPeriod) + 0.5F) / kDitherPeriod - 0.5F;
  return offsets;
}();

const float* const kDither = kOffsets.data();

}  // namespace intaglio::arithmetic
