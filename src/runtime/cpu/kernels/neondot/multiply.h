// The one kernel that needs Armv8.2's dot product, which the Cortex-A55 and A78 have.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels::neondot {

void multiply_bytes(const GemmArgs& args);
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);

}  // namespace intaglio::kernels::neondot
