#include "runtime/cpu/kernels/generic/table.h"

#include "runtime/cpu/kernels/avx2/vector.h"

namespace intaglio::kernels::avx2 {
namespace {

consteval Kernels make_table() {
  Kernels table = make_kernels<Vector>("avx2");
  // Pairs take more instructions than floats, but half the loads, and more of the CPU's pipes can run them.
  table.depthwise[kUint8] = table.long_depthwise;
  return table;
}

}  // namespace

extern constexpr Kernels kTable = make_table();

}  // namespace intaglio::kernels::avx2
