#include "support/aligned_buffer.h"

#include <sys/mman.h>

namespace intaglio {

AlignedBuffer::AlignedBuffer(int64_t size)
    : data_(static_cast<std::byte*>(::operator new(size, std::align_val_t{kAlignment}))) {
  // Without huge pages, strided passes over a large arena miss the TLB every few pixels. Failure is harmless.
  constexpr size_t kHugePage = 2 << 20;
  void* start = data_.get();
  if (size_t room = size; std::align(kHugePage, kHugePage, start, room) != nullptr)
    ::madvise(start, room / kHugePage * kHugePage, MADV_HUGEPAGE);
  std::memset(data_.get(), 0, size);
}

}  // namespace intaglio
