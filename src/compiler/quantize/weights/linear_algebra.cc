#include "compiler/quantize/weights/linear_algebra.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <utility>

namespace intaglio::quantize {
namespace {

using Dense = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Eigen splits its sums by the sizes of the caches, so they are fixed: the file must not depend on the CPU.
void fix_cache_sizes() {
  [[maybe_unused]] static const bool kFixed = (Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 4 << 20), true);
}

Eigen::Map<Dense> view(Matrix& matrix) { return {matrix.values.data(), matrix.rows, matrix.columns}; }
Eigen::Map<const Dense> view(const Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.columns};
}

}  // namespace

void add_outer_products(const Matrix& data, int64_t first_column, Matrix& sums) {
  fix_cache_sizes();
  view(sums).selfadjointView<Eigen::Lower>().rankUpdate(
      view(data).middleCols(first_column, sums.rows).transpose());
}

Matrix multiply(const Matrix& left, int64_t first_column, const Matrix& right) {
  fix_cache_sizes();
  Matrix product(left.rows, right.columns);
  view(product).noalias() = view(left).middleCols(first_column, right.rows) * view(right);
  return product;
}

void round_with_feedback(Matrix covariance, Matrix& weights, const Bounds& bounds) {
  fix_cache_sizes();
  const Eigen::LLT<Dense, Eigen::Lower> cholesky(view(covariance));
  const int64_t size = weights.rows;
  Dense feedback = Dense::Zero(size, size);
  if (cholesky.info() == Eigen::Success && cholesky.matrixLLT().allFinite()) {
    const Dense& factor = cholesky.matrixLLT();
    for (int64_t row = 0; row < size; ++row) {
      for (int64_t later = row + 1; later < size; ++later)
        feedback(row, later) = factor(later, row) / factor(row, row);
    }
  }

  // The errors of finished stripes arrive in one product, which is much faster than row by row.
  constexpr int64_t kStripe = 32;
  Dense errors = Dense::Zero(size, weights.columns);
  Dense owed;
  for (int64_t end = size; end > 0; end -= kStripe) {
    const int64_t begin = std::max<int64_t>(end - kStripe, 0);
    owed.noalias() = feedback.block(begin, end, end - begin, size - end) * errors.bottomRows(size - end);
    for (int64_t row = end - 1; row >= begin; --row) {
      for (int64_t later = row + 1; later < end; ++later)
        owed.row(row - begin) += feedback(row, later) * errors.row(later);
      for (int64_t column = 0; column < weights.columns; ++column) {
        float& weight = weights(row, column);
        const float rounded = std::rint(std::clamp(weight - owed(row - begin, column),
                                                   bounds.lowest(row, column), bounds.highest(row, column)));
        errors(row, column) = rounded - std::exchange(weight, rounded);
      }
    }
  }
}

}  // namespace intaglio::quantize
