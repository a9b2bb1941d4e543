#include "runtime/cpu/kernels/avxvnni/vector.h"
#include "runtime/cpu/kernels/generic/vnni_definitions.h"

template struct intaglio::kernels::VnniKernels<intaglio::kernels::avxvnni::Vector>;
