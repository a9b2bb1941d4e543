// The product of bytes for AMD's Zen 1 and 2, which have one integer multiplier among four vector units.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels::zen2 {

void multiply_bytes(const GemmArgs& args);
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);

}  // namespace intaglio::kernels::zen2
