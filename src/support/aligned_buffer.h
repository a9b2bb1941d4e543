#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

namespace intaglio {

/// A cache line, and the widest vector.
inline constexpr int64_t kAlignment = 64;

/// Zeroed memory that starts on a cache line.
class AlignedBuffer {
 public:
  explicit AlignedBuffer(int64_t size = 0);

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(data_.get());
  }

 private:
  struct Free {
    void operator()(std::byte* data) const { ::operator delete(data, std::align_val_t{kAlignment}); }
  };
  std::unique_ptr<std::byte, Free> data_;
};

}  // namespace intaglio
