#include "helpers/instruction_sets.h"

#if defined(__x86_64__)
#include "runtime/cpu/kernels/x86_support.h"
#endif

namespace intaglio::kernels {

namespace emulated_avx512vnni {
extern const Kernels kTable;
}

std::vector<InstructionSet> tested_instruction_sets() {
  std::vector<InstructionSet> sets(instruction_sets().begin(), instruction_sets().end());
#if defined(__x86_64__)
  sets.push_back({&emulated_avx512vnni::kTable, support_of(read_x86_registers()).avx2});
#endif
  return sets;
}

}  // namespace intaglio::kernels
