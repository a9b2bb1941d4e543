#pragma once

#include <algorithm>
#include <initializer_list>

#include "program/program.h"
#include "runtime/cpu/operand.h"

namespace intaglio::runtime {

/// Visits the positions of a shape in row-major order, in several strided operands at once.
/// Axes that all operands pass through evenly are merged, so that a dense tensor of any rank is one run.
class Walk {
 public:
  static constexpr size_t kMostOperands = Epilogue::kMostOperands + 1;
  /// One offset for each operand, in elements.
  using Offsets = std::array<int64_t, kMostOperands>;

  /// Each of `strides` points at one stride for each axis of `shape`.
  Walk(std::span<const int64_t> shape, std::span<const int64_t* const> strides);
  Walk(std::span<const int64_t> shape, std::initializer_list<const int64_t*> strides)
      : Walk(shape, std::span(strides.begin(), strides.size())) {}

  [[nodiscard]] int64_t count() const { return count_; }

  /// A run is a stretch of positions along the last axis that remains.
  [[nodiscard]] int64_t run_length() const { return axes_[rank_ - 1].size; }
  [[nodiscard]] const Offsets& run_strides() const { return axes_[rank_ - 1].strides; }

  /// From now on, visits only the first position of each run.
  void drop_runs();
  /// From now on, every run is one position.
  void split_runs();
  /// Makes the innermost long axis, or else the longest, the axis of the runs. This reorders the positions.
  void lengthen_runs();

  [[nodiscard]] Offsets offsets(int64_t position) const;

  /// Calls `visit(position, length, offsets)` for each part of a run in [begin, end).
  template <class Visit>
  void for_each_run(int64_t begin, int64_t end, Visit visit) const {
    while (begin < end) {
      const int64_t length =
          std::min(end - begin, run_length() - (rank_ == 1 ? begin : begin % run_length()));
      visit(begin, length, offsets(begin));
      begin += length;
    }
  }

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  size_t operands_;
  int rank_ = 0;
  int64_t count_ = 1;
  std::array<Axis, kMaxRank + 1> axes_;
};

}  // namespace intaglio::runtime
