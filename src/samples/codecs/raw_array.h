// Arrays with no header, as NumPy's `tofile` writes them.
#pragma once

#include <optional>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Returns a tensor of the input's shape. Without `dtype`, the file's size tells whether it holds the input's
/// type, float32 or uint8. If none fits, the error names the likely cause. `origin` is printed as it is.
Tensor parse_raw(std::span<const std::byte> bytes, const TensorSpec& input, std::optional<DType> dtype,
                 const std::string& origin);

}  // namespace intaglio
