// The kernels that gain from VNNI.
#pragma once

#include "kernels/kernels.h"

namespace intaglio::kernels::avx512vnni {

void multiply_bytes(const GemmArgs& args);
void multiply_pairs(const GemmArgs& args);
void depthwise_codes(const WindowArgs& args);

}  // namespace intaglio::kernels::avx512vnni
