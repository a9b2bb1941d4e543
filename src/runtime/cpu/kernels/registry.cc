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
extern const Kernels kTableForZen2;
extern const Kernels kTableWithVnni;
}  // namespace avx2
namespace avx512 {
extern const Kernels kTable;
extern const Kernels kTableWithVnni;
}  // namespace avx512
namespace neon {
extern const Kernels kTable;
extern const Kernels kTableWithSdot;
extern const Kernels kTableWithI8mm;
}  // namespace neon

namespace {

std::vector<InstructionSet> detect_instruction_sets() {
  std::vector<InstructionSet> sets = {{&scalar::kTable, true}};
#if defined(__x86_64__)
  const X86Registers registers = read_x86_registers();
  const X86Support support = support_of(registers);
  sets.push_back({&avx2::kTable, support.avx2});
  // These need only AVX2, but are slower on a CPU with two multipliers.
  sets.insert(sets.end() - (has_one_multiplier(registers) ? 0 : 1), {&avx2::kTableForZen2, support.avx2});
  sets.push_back({&avx2::kTableWithVnni, support.avx_vnni});
  sets.push_back({&avx512::kTable, support.avx512});
  sets.push_back({&avx512::kTableWithVnni, support.avx512_vnni});
#else
  sets.push_back({&neon::kTable, true});
  const bool has_sdot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  sets.push_back({&neon::kTableWithSdot, has_sdot});
  sets.push_back({&neon::kTableWithI8mm, has_sdot && (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0});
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
  const auto* found = std::ranges::find(kStorageTypes, dtype);
  require(found != kStorageTypes.end(), "no kernel takes ", dtype);
  return static_cast<Storage>(found - kStorageTypes.begin());
}

const Product& choose_product(const Kernels& kernels, DType activations, DType weights, bool has_small_pairs,
                              int32_t largest_weight) {
  // Staging widens unsigned codes, and packing widens signed weights.
  const auto holds = [](DType packed, DType given, DType widened) {
    return packed == given || (packed == DType::i16 && given == widened);
  };
  const Product* best = nullptr;
  for (const Product& product : std::span(kernels.products).first(kernels.product_count)) {
    const bool is_exact =
        holds(product.activations, activations, DType::u8) && holds(product.weights, weights, DType::i8) &&
        (has_small_pairs || !product.needs_small_pairs) && largest_weight <= product.largest_weight;
    if (is_exact && !product.is_narrow &&
        (best == nullptr || product.cost * best->tile_depth <= best->cost * product.tile_depth))
      best = &product;
  }
  require(best != nullptr, "no kernel multiplies ", activations, " by ", weights);
  return *best;
}

const Product* narrow_form(const Kernels& kernels, const Product& wide) {
  for (const Product& product : std::span(kernels.products).first(kernels.product_count)) {
    if (product.is_narrow && product.activations == wide.activations && product.weights == wide.weights &&
        product.needs_small_pairs == wide.needs_small_pairs)
      return &product;
  }
  return nullptr;
}

}  // namespace intaglio::kernels
