// The kernels that gain from VNNI. They replace those in the table of a base set, and all other kernels stay.
#pragma once

#include "runtime/cpu/kernels/generic/table.h"

namespace intaglio::kernels {

/// They are only declared here, so that the base set's source, which lacks the flags, cannot compile them.
template <class V>
struct VnniKernels {
  static void multiply_bytes(const GemmArgs& args);
  static void multiply_pairs(const GemmArgs& args);
  static void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);
  static void multiply_pairs_into(const GemmArgs& args, const RegisterEpilogue& epilogue);
  static void multiply_narrow_bytes(const GemmArgs& args);
  static void multiply_narrow_pairs(const GemmArgs& args);
  static void slide_bytes(const WindowArgs& args, const RegisterEpilogue& epilogue);
  static void slide_pairs(const WindowArgs& args, const RegisterEpilogue& epilogue);
};

/// `table` is that of the vector type `Base`, and `Extended` is the type that adds VNNI to it.
template <class Base, class Extended>
constexpr Kernels with_vnni(Kernels table, const char* name) {
  using Vnni = VnniKernels<Extended>;
  table.name = name;
  // Only the product of floats stays.
  while (table.product_count > 1) table.products[--table.product_count] = {};
  add_product<Base, PairProduct<Base>>(table, 1, Vnni::multiply_pairs, Vnni::multiply_pairs_into,
                                       Vnni::multiply_narrow_pairs);
  add_product<Base, QuadProduct<Base>>(table, 1, Vnni::multiply_bytes, Vnni::multiply_bytes_into,
                                       Vnni::multiply_narrow_bytes);
  table.depthwise[kUint8] = {interleave<Base, uint8_t, 4>, Vnni::slide_bytes, 4};
  table.depthwise[kInt16].slide = Vnni::slide_pairs;
  return table;
}

}  // namespace intaglio::kernels
