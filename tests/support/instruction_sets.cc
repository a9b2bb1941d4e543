#include "support/instruction_sets.h"

namespace intaglio::kernels {

namespace emulated_avx512vnni {
extern const Kernels kTable;
}

std::vector<InstructionSet> tested_instruction_sets() {
  std::vector<InstructionSet> sets(instruction_sets().begin(), instruction_sets().end());
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  sets.push_back({&emulated_avx512vnni::kTable, has_avx2});
#endif
  return sets;
}

}  // namespace intaglio::kernels
