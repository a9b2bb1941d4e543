#include "runtime/cpu/kernels/avx2/vector.h"
#include "runtime/cpu/kernels/generic/vnni.h"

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

}  // namespace

extern constexpr Kernels kTable = make_table();
extern constexpr Kernels kTableWithVnni = with_vnni<Vector, avxvnni::Vector>(kTable, "avxvnni");

}  // namespace intaglio::kernels::avx2
