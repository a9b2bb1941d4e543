// The kernels that need Armv8.2's dot product, which the Cortex-A55 and A78 have.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels::neondot {

void multiply_bytes(const GemmArgs& args);
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);
/// int16 codes by int8 weights, and by int16 ones. Each word is four codes.
void multiply_wide_codes(const GemmArgs& args);
void multiply_wide(const GemmArgs& args);

}  // namespace intaglio::kernels::neondot
