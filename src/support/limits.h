// How much a file may ask for. Each is far above real use; docs/limits.md lists them all.
#pragma once

#include <cstdint>
#include <span>

#include "intaglio/tensor.hpp"

namespace intaglio {

inline constexpr int64_t kGibibyte = int64_t{1} << 30;
inline constexpr int64_t kLargestTensorBytes = 8 * kGibibyte;
inline constexpr int64_t kLargestArenaBytes = 32 * kGibibyte;
/// Limits an ONNX model with its functions inlined, and the graph of primitives that it becomes.
inline constexpr int64_t kMostNodes = 1'000'000;
/// Limits each side of a RoiAlign's bin. Its samples take time but no memory, so no other limit bounds them.
inline constexpr int64_t kMostBinSamples = 1024;
/// A longer row would not fit a tile, so its layer normalization is not fused.
inline constexpr int64_t kLongestStandardizedRow = 4096;

/// The bytes of a dense tensor. Throws if they are over the limit.
int64_t checked_byte_size(DType dtype, std::span<const int64_t> shape);

/// Throws if an arena of this size is over the limit.
void check_arena_size(int64_t bytes);

}  // namespace intaglio
