// Arrays with no header, as NumPy's `tofile` writes them.
#pragma once

#include <optional>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Of the input's shape. Without `dtype`, the size of the file tells whether it holds the input's own type,
/// float32 or uint8. If the size fits none, the message names the likely cause. `origin` is printed as it is.
Tensor parse_raw(std::span<const std::byte> bytes, const TensorSpec& input, std::optional<DType> dtype,
                 const std::string& origin);

}  // namespace intaglio
