#include "support/interrupt.h"

#include <atomic>
#include <chrono>
#include <utility>

namespace intaglio {
namespace {

using Clock = std::chrono::steady_clock;

/// Counts the live scopes. In a dlopened library, the first use of a thread-local variable allocates. A run
/// must not allocate, so `allow_interrupt` tests this count first.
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
