#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>

namespace intaglio {

/// Memory that ends at an unmapped page, so that reading or writing one byte too far crashes the test.
class GuardedBuffer {
 public:
  /// Not zero, so that an element that nobody wrote stands out.
  static constexpr std::byte kFill{0x5a};

  explicit GuardedBuffer(size_t size) {
    const size_t page = ::sysconf(_SC_PAGESIZE);
    const size_t usable = (size + page - 1) / page * page;
    void* start = ::mmap(nullptr, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || (usable > 0 && ::mprotect(start, usable, PROT_READ | PROT_WRITE) != 0))
      throw std::bad_alloc();
    mapping_ = {static_cast<std::byte*>(start), usable + page};
    bytes_ = mapping_.subspan(usable - size, size);
    std::ranges::fill(bytes_, kFill);
  }
  explicit GuardedBuffer(std::span<const std::byte> content) : GuardedBuffer(content.size()) {
    std::ranges::copy(content, bytes_.begin());
  }
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer() { ::munmap(mapping_.data(), mapping_.size()); }

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  template <class T>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(bytes_.data());
  }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

}  // namespace intaglio
