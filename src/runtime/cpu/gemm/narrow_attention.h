// Runs one head of attention through `Kernels::attend`, which takes its matrices transposed.
#pragma once

#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/kernels/panels.h"

namespace intaglio::runtime {

class NarrowAttention {
 public:
  /// Heads with more channels fill the vectors of an ordinary matrix product, and use that.
  static constexpr int64_t kMostColumns = 32;

  /// The only adjustment of the scores that the kernel supports.
  struct Scale {
    float value = 1;
    bool divides = false;
  };

  static int64_t scratch_floats(const kernels::Kernels& kernels, int64_t depth, int64_t keys,
                                int64_t columns);

  /// Packs the keys and the values into `scratch`.
  NarrowAttention(const kernels::Kernels& kernels, const kernels::StridedMatrix<float>& keys,
                  const kernels::StridedMatrix<float>& values, Scale scale, bool is_guarded, float* scratch);

  [[nodiscard]] int64_t tile_rows() const { return 2 * kernels_.lanes; }
  /// Leaves the results for the tile's queries at `output`.
  void run(const kernels::Source& queries, const Tile& tile, float* output) const;

 private:
  const kernels::Kernels& kernels_;
  float* queries_;
  kernels::AttentionArgs args_;
};

}  // namespace intaglio::runtime
