#include "runtime/cpu/picker.h"

#include <algorithm>

namespace intaglio::runtime {

using kernels::kShuffleBytes;

std::optional<Picker> Picker::plan(const kernels::Kernels& kernels, std::span<const int64_t> sources,
                                   int64_t element_bytes, int64_t per_move) {
  constexpr int64_t kLongestRow = 1 << 14;
  const int64_t bytes = std::ssize(sources) * element_bytes;
  if (bytes < kShuffleBytes || bytes > kLongestRow) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(sources);
  const int64_t end = (highest + 1) * element_bytes;
  if (end - lowest * element_bytes < kShuffleBytes) return std::nullopt;

  Picker picker;
  picker.kernel_ = kernels.shuffle_bytes;
  picker.element_bytes_ = element_bytes;
  // The kernel goes down the rows once for each target, so the rows should fit the first-level cache.
  picker.rows_at_once_ = std::max<int64_t>(4096 / bytes, 16);
  for (int64_t to = 0; to < bytes; to += kShuffleBytes)
    picker.add_target(sources, std::min(to, bytes - kShuffleBytes), end);
  if (std::ssize(picker.shuffles_) > std::ssize(sources) / per_move * 3 / 4) return std::nullopt;
  return picker;
}

/// Each shuffle starts at the lowest byte that is still wanted.
void Picker::add_target(std::span<const int64_t> sources, int64_t to, int64_t end) {
  std::vector<std::pair<int64_t, int64_t>> wanted;
  for (int64_t byte = to; byte < to + kShuffleBytes; ++byte)
    wanted.emplace_back(sources[byte / element_bytes_] * element_bytes_ + byte % element_bytes_, byte - to);
  std::ranges::sort(wanted);
  for (auto next = wanted.begin(); next != wanted.end();) {
    kernels::Shuffle& shuffle = shuffles_.emplace_back();
    shuffle.from = std::min(next->first, end - kShuffleBytes);
    shuffle.to = to;
    std::ranges::fill(shuffle.indices, kernels::kNoByte);
    for (; next != wanted.end() && next->first < shuffle.from + kShuffleBytes; ++next)
      shuffle.indices[next->second] = next->first - shuffle.from;
  }
}

void Picker::pick(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                  int64_t rows) const {
  from_stride *= element_bytes_;
  to_stride *= element_bytes_;
  for (int64_t row = 0; row < rows; row += rows_at_once_) {
    kernel_({from + row * from_stride, from_stride, to + row * to_stride, to_stride,
             std::min(rows_at_once_, rows - row), shuffles_.data(), std::ssize(shuffles_)});
  }
}

void Picker::pick_rows(Walk rows, const Invocation& call) const {
  rows.lengthen_runs();
  call.workers.parallel_items(
      rows.count(), 8 * std::ssize(shuffles_), [&](int64_t begin, int64_t end, std::byte*) {
        rows.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
          pick(call.inputs[0].at(offsets[0]), rows.run_strides()[0], call.output.at(offsets[1]),
               rows.run_strides()[1], count);
        });
      });
}

}  // namespace intaglio::runtime
