#pragma once

#include <cstddef>
#include <functional>

namespace intaglio {

/// Calls `work(index)` for each index below `count`, on up to `threads` threads that live for this call.
/// If any call throws, no more are begun, and this throws what the lowest index threw.
void parallel_for_each(size_t count, int threads, const std::function<void(size_t)>& work);

}  // namespace intaglio
