#include "runtime/cpu/kernels/avx2/vector.h"
#include "runtime/cpu/kernels/generic/vnni.h"
#include "runtime/cpu/kernels/zen2/multiply.h"

namespace intaglio::kernels::avxvnni {
struct Vector;
}

namespace intaglio::kernels::avx2 {
namespace {

consteval Kernels make_table() {
  Kernels table = make_kernels<Vector>("avx2");
  // For uint8, pairs of int16 take more instructions than floats, but half the loads, and run on more ports.
  table.depthwise[kUint8] = table.long_depthwise;
  return table;
}

consteval Kernels for_zen2(Kernels table) {
  table.name = "zen2";
  for (Product& product : table.products) {
    if (!product.needs_small_pairs || product.is_narrow) continue;
    product.multiply = zen2::multiply_bytes;
    product.multiply_into = zen2::multiply_bytes_into;
  }
  return table;
}

}  // namespace

extern constexpr Kernels kTable = make_table();
extern constexpr Kernels kTableForZen2 = for_zen2(kTable);
extern constexpr Kernels kTableWithVnni = with_vnni<Vector, avxvnni::Vector>(kTable, "avxvnni");

}  // namespace intaglio::kernels::avx2
