#include "runtime/cpu/kernels/registry.h"

#include <sys/auxv.h>

#include <cstdlib>

#include "support/fail.h"

#if defined(__x86_64__)
#include "runtime/cpu/kernels/x86_support.h"
#endif

namespace intaglio::kernels {

namespace scalar {
extern const Kernels kTable;
}
namespace avx2 {
extern const Kernels kTable;
}
namespace avx512 {
extern const Kernels kTable;
extern const Kernels kTableWithVnni;
}  // namespace avx512
namespace neon {
extern const Kernels kTable;
extern const Kernels kTableWithSdot;
}  // namespace neon

namespace {

std::vector<InstructionSet> detect_instruction_sets() {
  std::vector<InstructionSet> sets = {{&scalar::kTable, true}};
#if defined(__x86_64__)
  const X86Support support = support_of(read_x86_registers());
  sets.push_back({&avx2::kTable, support.avx2});
  sets.push_back({&avx512::kTable, support.avx512});
  sets.push_back({&avx512::kTableWithVnni, support.vnni});
#else
  sets.push_back({&neon::kTable, true});
  sets.push_back({&neon::kTableWithSdot, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0});
#endif
  return sets;
}

}  // namespace

std::span<const InstructionSet> instruction_sets() {
  static const std::vector<InstructionSet> sets = detect_instruction_sets();
  return sets;
}

const Kernels& choose_kernels(std::string_view name, std::span<const InstructionSet> choices) {
  const Kernels* chosen = nullptr;
  bool known = false;
  std::vector<std::string> available;
  for (const InstructionSet& set : choices) {
    const bool matches = name.empty() || name == set.kernels->name;
    known = known || matches;
    if (!set.available) continue;
    available.emplace_back(set.kernels->name);
    if (matches) chosen = set.kernels;
  }
  if (chosen == nullptr) {
    fail(ErrorKind::unsupported, "INTAGLIO_ISA is ", quote(name), ", which ",
         known ? "this CPU lacks" : "is not an instruction set of this build",
         ". Unset it, or choose from: ", join(available, ", "), ".");
  }
  return *chosen;
}

const Kernels& default_kernels() {
  const char* name = std::getenv("INTAGLIO_ISA");
  return choose_kernels(name == nullptr ? "" : name);
}

Storage storage_of(DType dtype) {
  require(dtype == DType::f32 || dtype == DType::u8 || dtype == DType::i16, "no kernel takes ", dtype);
  if (dtype == DType::f32) return kFloat32;
  return dtype == DType::u8 ? kUint8 : kInt16;
}

}  // namespace intaglio::kernels
