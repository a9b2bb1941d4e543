// Moves small elements sixteen bytes at a time, for copies that repeat one pattern: channel shuffles, strided
// slices, and planes that become pixels.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

class Picker {
 public:
  /// Element i of a dense output row is element `sources[i]` of the input row. The picker reads only between
  /// the lowest and the highest source. Empty where plain moves of `per_move` elements would be as fast.
  static std::optional<Picker> plan(const kernels::Kernels& kernels, std::span<const int64_t> sources,
                                    int64_t element_bytes, int64_t per_move = 1);

  /// Strides count elements.
  void pick(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t rows) const;
  /// `rows` walks over a step's first input and its output.
  void pick_rows(Walk rows, const Invocation& call) const;

 private:
  void add_target(std::span<const int64_t> sources, int64_t to, int64_t end);

  decltype(kernels::Kernels::shuffle_bytes) kernel_ = nullptr;
  int64_t element_bytes_ = 0;
  int64_t rows_at_once_ = 0;
  std::vector<kernels::Shuffle> shuffles_;
};

}  // namespace intaglio::runtime
