// Most detectors give one table: a row for each anchor, with a box and scores in its columns. Nearly all rows
// are background. Training leaves their boxes and classes undefined, and decoding drops them. So a plain SQNR
// of the table says little about mAP.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "intaglio/tensor.hpp"
#include "support/shape.h"

namespace intaglio {

/// Weighs a table's elements by what decoding makes of them.
class DetectionTable {
 public:
  /// The kinds of column.
  enum Kind : uint8_t { box, confidence, score };
  /// By kind.
  static constexpr std::array<std::string_view, 3> kNames = {"boxes", "confidences", "other scores"};

  /// `columns` has each column's kind, and `means` the mean of each element.
  DetectionTable(AxisSplit layout, std::vector<Kind> columns, std::vector<float> means);

  /// How many of the kinds the table has. Only the last may be missing.
  [[nodiscard]] int kinds() const { return std::ranges::max(columns_) + 1; }
  /// Each element's kind.
  [[nodiscard]] std::span<const float> labels() const { return labels_; }

  /// The float model's table and another one, changed so that their plain SQNR is the figure:
  /// - All but the confidences are multiplied by their row's confidence in the float model.
  /// - Boxes lose their mean, since the grid of anchors is no signal.
  /// - The error of a confidence counts half, since it only ranks the rows.
  [[nodiscard]] std::pair<Tensor, Tensor> as_judged(const Tensor& wanted, const Tensor& found) const;
  /// What `as_judged` multiplies each element's error by.
  [[nodiscard]] std::vector<float> error_weights(const Tensor& wanted) const;

 private:
  AxisSplit layout_;
  std::vector<Kind> columns_;
  std::vector<float> labels_;
  /// Zero for all but boxes.
  std::vector<float> means_;
};

/// Tells from the float model's results whether a value is such a table.
class DetectionTableFinder {
 public:
  void observe(const Tensor& value);
  [[nodiscard]] std::optional<DetectionTable> table() const;

 private:
  [[nodiscard]] std::optional<DetectionTable> table_along(int64_t axis) const;

  Tensor example_;
  std::vector<float> means_;
  /// For each element, whether it has left the range from 0 to 1.
  std::vector<uint8_t> is_no_probability_;
  size_t samples_ = 0;
};

}  // namespace intaglio
