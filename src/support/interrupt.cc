#include "support/interrupt.h"

#include <atomic>
#include <chrono>
#include <utility>

namespace intaglio {
namespace {

using Clock = std::chrono::steady_clock;

/// In a library that was opened at run time, the first use of a thread's own variables allocates. A run
/// must not, so it looks here first.
std::atomic<int> scopes = 0;
thread_local void (*current_check)() = nullptr;
thread_local Clock::time_point next_check;

}  // namespace

InterruptScope::InterruptScope(void (*check)()) : outer_(std::exchange(current_check, check)) { ++scopes; }

InterruptScope::~InterruptScope() {
  current_check = outer_;
  --scopes;
}

void allow_interrupt() {
  if (scopes.load(std::memory_order_relaxed) == 0 || current_check == nullptr || Clock::now() < next_check)
    return;
  current_check();
  next_check = Clock::now() + std::chrono::milliseconds(50);
}

}  // namespace intaglio
