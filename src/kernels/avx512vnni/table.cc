#include "kernels/generic/table.h"

#include "kernels/avx512vnni/vector.h"

namespace intaglio::kernels::avx512vnni {

extern constexpr Kernels kTable = make_kernels<Vector>("avx512vnni");

}  // namespace intaglio::kernels::avx512vnni
