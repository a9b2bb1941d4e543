#include "runtime/cpu/kernels/avx512vnni/multiply.h"

#include "runtime/cpu/kernels/avx512vnni/vector.h"
#include "runtime/cpu/kernels/generic/gemm_with_epilogue.h"
#include "runtime/cpu/kernels/generic/narrow_gemm.h"
#include "runtime/cpu/kernels/generic/window.h"

namespace intaglio::kernels::avx512vnni {

void multiply_bytes(const GemmArgs& args) { multiply<Vector, QuadProduct<Vector>>(args); }
void multiply_pairs(const GemmArgs& args) { multiply<Vector, PairProduct<Vector>>(args); }
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<Vector, QuadProduct<Vector>>(args, epilogue);
}
void multiply_pairs_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<Vector, PairProduct<Vector>>(args, epilogue);
}
void multiply_narrow_bytes(const GemmArgs& args) { multiply_narrow<Vector, QuadProduct<Vector>>(args); }
void multiply_narrow_pairs(const GemmArgs& args) { multiply_narrow<Vector, PairProduct<Vector>>(args); }
void slide_bytes(const WindowArgs& args, const RegisterEpilogue& epilogue) {
  slide<Vector, QuadProduct<Vector>>(args, epilogue);
}
void slide_pairs(const WindowArgs& args, const RegisterEpilogue& epilogue) {
  slide<Vector, PairProduct<Vector>>(args, epilogue);
}

}  // namespace intaglio::kernels::avx512vnni
