#pragma once

#include <cstdint>
#include <cstring>

namespace intaglio {

/// Sets `results[i] = result_at(i)`, in a form that compilers vectorize even at -O2: groups of a fixed size,
/// whose results cannot overlap what they read.
template <class T, class ResultAt>
[[gnu::always_inline]] inline void fill_elementwise(T* results, int64_t count, ResultAt result_at) {
  constexpr int64_t kGroup = 16;
  int64_t first = 0;
  for (; first + kGroup <= count; first += kGroup) {
    T group[kGroup];
    for (int64_t i = 0; i < kGroup; ++i) group[i] = result_at(first + i);
    std::memcpy(results + first, group, sizeof group);
  }
  for (; first < count; ++first) results[first] = result_at(first);
}

}  // namespace intaglio
