// NumPy's file for several named arrays: a ZIP archive of .npy files.
#pragma once

#include <span>
#include <string>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// The most bytes that one archive may unpack to. A small file can unpack to a thousand times its size.
inline constexpr uint64_t kMostNpzBytes = uint64_t{4} << 30U;

/// Reads what numpy.savez and numpy.savez_compressed write. `origin` is as for `parse_npy`.
TensorMap parse_npz(std::span<const std::byte> bytes, const std::string& origin);

}  // namespace intaglio
