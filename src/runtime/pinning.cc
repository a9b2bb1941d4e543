#include "runtime/pinning.h"

#include <algorithm>

#include "support/fail.h"

namespace intaglio::runtime {

void check_cores(std::span<const int> cores) {
  if (cores.empty())
    fail(ErrorKind::invalid_argument, "the list of cores is empty. Name one for each thread.");
  for (const int core : cores) {
    if (std::ranges::count(cores, core) > 1)
      fail(ErrorKind::invalid_argument, "core ", core, " is named twice. Name another for each thread.");
    // Only trying tells: an isolated core is not among the thread's own, and yet is allowed.
    const ScopedPin trial(core);
  }
}

void pin(pthread_t thread, int core) {
  cpu_set_t only{};
  if (core >= 0 && core < CPU_SETSIZE) CPU_SET(core, &only);
  if (::pthread_setaffinity_np(thread, sizeof only, &only) != 0) {
    fail(ErrorKind::invalid_argument, "cannot run on core ", core,
         ": the machine lacks it, or this process may not use it. `lscpu -e` lists the cores.");
  }
}

ScopedPin::ScopedPin(int core) {
  if (::pthread_getaffinity_np(::pthread_self(), sizeof before_, &before_) != 0) {
    fail(ErrorKind::unsupported, "cannot pin threads on a machine with over ", CPU_SETSIZE,
         " cores. Use `taskset`.");
  }
  pin(::pthread_self(), core);
}

ScopedPin::~ScopedPin() { ::pthread_setaffinity_np(::pthread_self(), sizeof before_, &before_); }

}  // namespace intaglio::runtime
