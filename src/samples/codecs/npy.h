// NumPy's file for one array.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "intaglio/tensor.hpp"

namespace intaglio {

/// Reads format versions 1 to 3, in either byte order and either element order.
/// `origin` names the bytes in messages, and is printed as it is: "'calib/a.npy'".
Tensor parse_npy(std::span<const std::byte> bytes, const std::string& origin);

/// NumPy has no bfloat16, so that is written as float32.
std::vector<std::byte> encode_npy(const Tensor& tensor);

}  // namespace intaglio
