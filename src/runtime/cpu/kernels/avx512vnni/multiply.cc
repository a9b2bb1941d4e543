#include "runtime/cpu/kernels/avx512vnni/vector.h"
#include "runtime/cpu/kernels/generic/vnni_definitions.h"

template struct intaglio::kernels::VnniKernels<intaglio::kernels::avx512vnni::Vector>;
