#pragma once

#include <vector>

#include "runtime/cpu/kernels/registry.h"

namespace intaglio::kernels {

/// Those of the build, scalar first, and then AVX-512 emulated with AVX2.
std::vector<InstructionSet> tested_instruction_sets();

}  // namespace intaglio::kernels
