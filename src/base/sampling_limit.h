#pragma once

#include <cstdint>

namespace intaglio {

/// Along each side of a RoiAlign's bin. Samples take time but no memory, so none of limits.h holds them.
inline constexpr int64_t kMostBinSamples = 1024;

}  // namespace intaglio
