// What a kernel's inputs look like, as far as rounding its weights needs to know.
#pragma once

#include "compiler/ir/graph.h"
#include "compiler/quantize/weights/linear_algebra.h"

namespace intaglio::quantize {

/// A patch is one row of im2col: what one output pixel reads, channel by channel with the taps innermost.
/// Memory does not depend on the number of samples.
class PatchStatistics {
 public:
  /// The sums of products within one stretch of a patch, as a lower triangle. Products between stretches are
  /// left out: they would take memory and time that grow with the square of the depth, and gain little.
  struct Block {
    int64_t first;
    Matrix products;
  };

  explicit PatchStatistics(const Node& kernel);

  /// Learns from this sample's share of the patches. The samples must come in order.
  void learn_from(const Tensor& input, size_t sample, size_t samples);
  /// Keeps this sample's share of the held-out patches, on which roundings are compared.
  void hold_out(const Tensor& input, size_t sample, size_t samples);

  /// No block spans two groups of a grouped convolution.
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] double mean(int64_t place) const {
    return count_ > 0 ? sums_[place] / static_cast<double>(count_) : 0;
  }
  [[nodiscard]] double covariance(const Block& block, int64_t row, int64_t column) const;
  /// One patch in each row.
  [[nodiscard]] const Matrix& held_out() const { return held_out_; }

 private:
  /// Appends up to `wanted` patches from all over the input. Those that are not finite are left out.
  void gather(const Tensor& input, int64_t wanted, uint64_t seed, Matrix& patches) const;

  void add_pending();

  const Node* kernel_;
  std::vector<Block> blocks_;
  std::vector<double> sums_;
  int64_t count_ = 0;
  /// Patches wait here until there are enough for a fast product.
  Matrix pending_;
  Matrix held_out_;
};

}  // namespace intaglio::quantize
