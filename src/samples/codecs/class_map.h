#pragma once

#include <string>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Decodes a picture whose grey levels, or whose indices into a palette, are class numbers. The result is
/// int32, [height, width].
Tensor decode_class_map(std::span<const std::byte> bytes, const std::string& origin);

}  // namespace intaglio
