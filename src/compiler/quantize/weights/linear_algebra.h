// The dense algebra of rounding weights. Only this file's source sees Eigen, which is slow to compile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace intaglio::quantize {

/// Row-major.
struct Matrix {
  Matrix() = default;
  Matrix(int64_t row_count, int64_t column_count, float value = 0)
      : rows(row_count), columns(column_count), values(row_count * column_count, value) {}

  [[nodiscard]] float& operator()(int64_t row, int64_t column) { return values[row * columns + column]; }
  [[nodiscard]] float operator()(int64_t row, int64_t column) const { return values[row * columns + column]; }
  [[nodiscard]] std::span<const float> row(int64_t index) const {
    return std::span(values).subspan(index * columns, columns);
  }

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<float> values;
};

/// For each row of `data`, adds the outer product of the `sums.rows` elements from `first_column` on to the
/// lower triangle of `sums`.
void add_outer_products(const Matrix& data, int64_t first_column, Matrix& sums);

/// The `right.rows` columns of `left` from `first_column` on, times `right`.
Matrix multiply(const Matrix& left, int64_t first_column, const Matrix& right);

/// The lowest and the highest integer that each weight may round to.
struct Bounds {
  Matrix lowest;
  Matrix highest;
};

/// Rounds each column of `weights` to integers within their bounds so that error' * covariance * error is
/// small: from the last row to the first, each weight makes up for the errors so far. This is GPTQ's result,
/// from one Cholesky factor and no inverse. If the lower triangle given is not positive definite, it rounds
/// to nearest.
void round_with_feedback(Matrix covariance, Matrix& weights, const Bounds& bounds);

}  // namespace intaglio::quantize
