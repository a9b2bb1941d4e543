// Keeps threads on the cores that the caller chose.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <span>

namespace intaglio::runtime {

/// Refuses an empty list, a core that is named twice, and one that this process cannot use.
void check_cores(std::span<const int> cores);

void pin(pthread_t thread, int core);

/// Keeps the calling thread on one core, and then gives it back the cores that it had.
class ScopedPin {
 public:
  explicit ScopedPin(int core);
  ScopedPin(const ScopedPin&) = delete;
  ScopedPin& operator=(const ScopedPin&) = delete;
  ~ScopedPin();

 private:
  cpu_set_t before_{};
};

}  // namespace intaglio::runtime
