#include "runtime/model_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace intaglio::runtime {
namespace {

std::vector<int64_t> unshared_constants(const Program& program) {
  // Each new size prepares its steps from the file's constants.
  if (!program.sizes.empty()) return {};
  std::vector<std::pair<int64_t, int64_t>> ranges;
  const auto add = [&](const View& view) {
    if (view.space == Space::constants) ranges.emplace_back(view.offset, view.offset + extent_of(view));
  };
  for (const Step& step : program.steps) {
    std::ranges::for_each(step.inputs, add);
    std::ranges::for_each(step.epilogue.operands, add);
  }
  std::ranges::sort(ranges);

  std::vector<int64_t> offsets;
  int64_t reached = 0;
  for (size_t index = 0; index < ranges.size(); ++index) {
    const auto [begin, end] = ranges[index];
    const bool meets_next = index + 1 < ranges.size() && ranges[index + 1].first < end;
    if (reached <= begin && begin < end && !meets_next) offsets.push_back(begin);
    reached = std::max(reached, end);
  }
  return offsets;
}

/// Where the system refuses, as for locked memory, the pages just stay.
void discard_whole_pages(std::byte* data, size_t size) {
  const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  void* first = data;
  if (std::align(page, page, first, size) != nullptr) ::madvise(first, size - size % page, MADV_DONTNEED);
}

}  // namespace

ModelFile::ModelFile(std::vector<std::byte> bytes)
    : bytes_(std::move(bytes)),
      container_(read_container(bytes_)),
      unshared_(unshared_constants(container_.program)) {}

std::span<const std::byte> ModelFile::bytes() const {
  std::call_once(restored_, [&] {
    for (const auto& [weights, unpacker] : released_) unpacker(weights);
  });
  return bytes_;
}

void ModelFile::release(const View& weights, Unpacker unpacker) {
  if (!std::ranges::binary_search(unshared_, weights.offset)) return;
  std::byte* data = bytes_.data() + (container_.constants.data() - bytes_.data()) + weights.offset;
  released_.emplace_back(data, std::move(unpacker));
  discard_whole_pages(data, extent_of(weights));
}

}  // namespace intaglio::runtime
