#include "kernels/avx512vnni/multiply.h"

#include "kernels/avx512vnni/vector.h"
#include "kernels/generic/window.h"

namespace intaglio::kernels::avx512vnni {

void multiply_bytes(const GemmArgs& args) { multiply<Vector, QuadProduct<Vector>>(args); }
void multiply_pairs(const GemmArgs& args) { multiply<Vector, PairProduct<Vector>>(args); }
void depthwise_codes(const WindowArgs& args) { depthwise<Vector, PairProduct<Vector>>(args); }

}  // namespace intaglio::kernels::avx512vnni
