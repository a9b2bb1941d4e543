#include "support/parallel.h"

#include <atomic>
#include <thread>
#include <vector>

#include "support/float_mode.h"
#include "support/interrupt.h"

namespace intaglio {

void parallel_for_each(size_t count, int threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto serve = [&] {
    const IeeeMode mode;
    for (size_t index = next++; index < count; index = next++) {
      try {
        allow_interrupt();
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t started = 1; started < std::min<size_t>(count, threads); ++started)
      helpers.emplace_back(serve);
    serve();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace intaglio
