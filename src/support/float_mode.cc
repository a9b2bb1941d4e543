#include "support/float_mode.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace intaglio {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kIeee = 0x1f80;  // MXCSR with all exceptions masked and nothing else set
uint64_t current_mode() { return _mm_getcsr(); }
void set_mode(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr uint64_t kIeee = 0;
uint64_t current_mode() {
  uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void set_mode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "Intaglio builds for x86-64 and AArch64"
#endif

}  // namespace

IeeeMode::IeeeMode() : callers_mode_(current_mode()) { set_mode(kIeee); }

IeeeMode::~IeeeMode() { set_mode(callers_mode_); }

}  // namespace intaglio
