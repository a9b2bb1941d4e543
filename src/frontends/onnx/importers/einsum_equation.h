#pragma once

#include <string>
#include <vector>

#include "intaglio/tensor.hpp"

namespace intaglio::onnx {

/// An Einsum's equation with nothing left implicit: each axis has one character as its label.
struct EinsumEquation {
  std::vector<std::string> operands;
  std::string result;
};

/// Throws unless the equation is well formed and fits operands of these ranks.
EinsumEquation parse_einsum(std::string equation, const Shape& ranks);

}  // namespace intaglio::onnx
