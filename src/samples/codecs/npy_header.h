// The text at the start of a .npy file: a Python dictionary, as numpy.lib.format specifies it.
#pragma once

#include <string>
#include <string_view>

#include "intaglio/tensor.hpp"

namespace intaglio {

struct NpyHeader {
  DType dtype = DType::f32;
  Shape shape;
  bool big_endian = false;
  bool fortran_order = false;
};

NpyHeader parse_npy_header(std::string_view dictionary, const std::string& origin);

/// Describes a little-endian, row-major array. `dtype` must not be bfloat16, which NumPy lacks.
std::string npy_header_text(DType dtype, const Shape& shape);

}  // namespace intaglio
