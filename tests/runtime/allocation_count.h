#pragma once

#include <cstdint>

namespace intaglio {

/// How often this process has asked for heap memory, on any thread. Always 0 under a sanitizer.
int64_t allocation_count();

}  // namespace intaglio
