#include "runtime/cpu/kernels/generic/table.h"

#include "runtime/cpu/kernels/avx512/vector.h"
#include "runtime/cpu/kernels/avx512vnni/multiply.h"

namespace intaglio::kernels::avx512 {
namespace {

consteval Kernels kernels_with_vnni() {
  Kernels table = make_kernels<Vector>("avx512vnni");
  // Only the product of floats stays.
  while (table.product_count > 1) table.products[--table.product_count] = {};
  add_product<Vector, PairProduct<Vector>>(table, 1, avx512vnni::multiply_pairs,
                                           avx512vnni::multiply_pairs_into,
                                           avx512vnni::multiply_narrow_pairs);
  add_product<Vector, QuadProduct<Vector>>(table, 1, avx512vnni::multiply_bytes,
                                           avx512vnni::multiply_bytes_into,
                                           avx512vnni::multiply_narrow_bytes);
  table.depthwise[kUint8] = {interleave<Vector, uint8_t, 4>, avx512vnni::slide_bytes, 4};
  table.depthwise[kInt16].slide = avx512vnni::slide_pairs;
  return table;
}

}  // namespace

extern constexpr Kernels kTable = make_kernels<Vector>("avx512");
extern constexpr Kernels kTableWithVnni = kernels_with_vnni();

}  // namespace intaglio::kernels::avx512
