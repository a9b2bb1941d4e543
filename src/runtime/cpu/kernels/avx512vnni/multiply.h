// The products that gain from VNNI. They replace those in the AVX-512 table, and all other kernels stay.
#pragma once

#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels::avx512vnni {

void multiply_bytes(const GemmArgs& args);
void multiply_pairs(const GemmArgs& args);
void multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue);
void multiply_pairs_into(const GemmArgs& args, const RegisterEpilogue& epilogue);
void multiply_narrow_bytes(const GemmArgs& args);
void multiply_narrow_pairs(const GemmArgs& args);
void slide_bytes(const WindowArgs& args, const RegisterEpilogue& epilogue);
void slide_pairs(const WindowArgs& args, const RegisterEpilogue& epilogue);

}  // namespace intaglio::kernels::avx512vnni
