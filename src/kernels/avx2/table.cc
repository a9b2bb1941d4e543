#include "kernels/generic/table.h"

#include "kernels/avx2/vector.h"

namespace intaglio::kernels::avx2 {

extern constexpr Kernels kTable = make_kernels<Vector>("avx2");

}  // namespace intaglio::kernels::avx2
