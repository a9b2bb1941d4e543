// Which x86 kernels may run. GCC's own test, __builtin_cpu_supports, sees no features on Hygon's or Zhaoxin's
// CPUs.
#pragma once

#include <cpuid.h>

#include <cstdint>

namespace intaglio::kernels {

/// Registers of CPUID, and XCR0, in which the operating system says which registers it saves.
struct X86Registers {
  uint32_t leaf1_ecx = 0;
  uint32_t leaf7_ebx = 0;
  uint32_t leaf7_ecx = 0;
  uint32_t leaf7_subleaf1_eax = 0;
  uint32_t xcr0 = 0;
  uint32_t leaf1_eax = 0;
};

struct X86Support {
  bool avx2;
  bool avx_vnni;
  bool avx512;
  bool avx512_vnni;
};

inline X86Registers read_x86_registers() {
  X86Registers registers;
  uint32_t unused = 0;
  __get_cpuid(1, &registers.leaf1_eax, &unused, &registers.leaf1_ecx, &unused);
  __get_cpuid_count(7, 0, &unused, &registers.leaf7_ebx, &registers.leaf7_ecx, &unused);
  // A CPU that lacks this subleaf gives zeros for it.
  __get_cpuid_count(7, 1, &registers.leaf7_subleaf1_eax, &unused, &unused, &unused);
  // Without this bit, the instruction faults.
  if ((registers.leaf1_ecx & bit_OSXSAVE) != 0)
    asm volatile("xgetbv" : "=a"(registers.xcr0), "=d"(unused) : "c"(0));
  return registers;
}

inline X86Support support_of(const X86Registers& registers) {
  constexpr uint32_t kXmmAndYmm = 0x06;
  constexpr uint32_t kMasksAndZmm = 0xe0;
  const auto has = [](uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; };
  const bool avx2 = has(registers.xcr0, kXmmAndYmm) && has(registers.leaf1_ecx, bit_AVX | bit_FMA) &&
                    has(registers.leaf7_ebx, bit_AVX2);
  const bool avx512 = avx2 && has(registers.xcr0, kMasksAndZmm) &&
                      has(registers.leaf7_ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
  return {avx2, avx2 && has(registers.leaf7_subleaf1_eax, bit_AVXVNNI), avx512,
          avx512 && has(registers.leaf7_ecx, bit_AVX512VNNI)};
}

/// Whether the family is that of AMD's Zen 1 and 2, or of Hygon's Dhyana, which is a Zen 1.
inline bool has_one_multiplier(const X86Registers& registers) {
  const uint32_t family = (registers.leaf1_eax >> 8 & 0xf) + (registers.leaf1_eax >> 20 & 0xff);
  return family == 0x17 || family == 0x18;
}

}  // namespace intaglio::kernels
