// The one kernel that needs Armv8.6's matrix product, which the Cortex-A510, A710 and their successors have.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels::neoni8mm {

/// Each word is eight bytes.
void multiply_bytes(const GemmArgs& args);
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);

}  // namespace intaglio::kernels::neoni8mm
