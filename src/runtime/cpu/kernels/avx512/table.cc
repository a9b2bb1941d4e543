#include "runtime/cpu/kernels/avx512/vector.h"
#include "runtime/cpu/kernels/generic/vnni.h"

namespace intaglio::kernels::avx512vnni {
struct Vector;
}

namespace intaglio::kernels::avx512 {

extern constexpr Kernels kTable = make_kernels<Vector>("avx512");
extern constexpr Kernels kTableWithVnni = with_vnni<Vector, avx512vnni::Vector>(kTable, "avx512vnni");

}  // namespace intaglio::kernels::avx512
