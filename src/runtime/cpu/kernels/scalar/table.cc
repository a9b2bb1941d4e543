#include "runtime/cpu/kernels/generic/table.h"

#include "runtime/cpu/kernels/scalar/vector.h"

namespace intaglio::kernels::scalar {

extern constexpr Kernels kTable = make_kernels<Vector>("scalar");

}  // namespace intaglio::kernels::scalar
