#include "helpers/instruction_sets.h"

#if defined(__x86_64__)
#include "runtime/cpu/kernels/x86_support.h"
#endif

namespace intaglio::kernels {

namespace emulated_avx512vnni {
extern const Kernels kTable;
}
namespace emulated_avxvnni {
Kernels extend(const Kernels& avx2_table);
}

std::vector<InstructionSet> tested_instruction_sets() {
  std::vector<InstructionSet> sets(instruction_sets().begin(), instruction_sets().end());
#if defined(__x86_64__)
  const X86Support support = support_of(read_x86_registers());
  sets.push_back({&emulated_avx512vnni::kTable, support.avx2});
  if (support.avx2 && !support.avx_vnni) {
    static const Kernels table = emulated_avxvnni::extend(choose_kernels("avx2"));
    sets.push_back({&table, true});
  }
#endif
  return sets;
}

}  // namespace intaglio::kernels
