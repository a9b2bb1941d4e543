// The AVX-512 kernels from their real source, for CPUs that cannot run them.
#include "helpers/avx512_intrinsics.h"
#include "runtime/cpu/kernels/generic/table.h"

#define INTAGLIO_EMULATE_AVX512
// Under one name, the linker would take some functions from the real kernels.
#define avx512 emulated_avx512
#define avx512vnni emulated_avx512vnni
#include "runtime/cpu/kernels/avx512vnni/vector.h"
#undef avx512
#undef avx512vnni

namespace intaglio::kernels::emulated_avx512vnni {

extern constexpr Kernels kTable = make_kernels<Vector>("emulated_avx512vnni");

}  // namespace intaglio::kernels::emulated_avx512vnni
