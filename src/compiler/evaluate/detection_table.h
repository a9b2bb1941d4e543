// Most detectors give one table: a row for each anchor, with a box and scores in its columns. Nearly all rows
// are background. Training leaves their boxes and classes undefined, and decoding drops them. So a plain SQNR
// of the table says little about mAP.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "intaglio/tensor.hpp"
#include "support/shape.h"

namespace intaglio {

/// What the error of a confidence is multiplied by, since it only ranks the detections.
inline constexpr float kConfidenceWeight = 0.5F;

/// Weighs a table's elements by what decoding makes of them.
class DetectionTable {
 public:
  /// The kinds of column. `geometry` is for keypoints, mask coefficients and the like.
  enum Kind : uint8_t { box, confidence, score, geometry };

  /// The mean and the variance of each element over the samples. Both are empty if the samples are too much
  /// alike.
  struct Moments {
    std::vector<float> means;
    std::vector<float> variances;
  };

  /// `columns` has the kind of each entry of `axis`.
  DetectionTable(const Shape& shape, int64_t axis, const std::vector<Kind>& columns, const Moments& moments);
  /// The same columns for an image of another size. Standardized boxes cannot be pooled with others, so if
  /// this table has moments and the new one has none, its boxes and geometry do not count.
  [[nodiscard]] DetectionTable with_shape(const Shape& shape, const Moments& moments) const;

  [[nodiscard]] bool fits(const Shape& shape) const { return shape[axis_] == layout_.size; }

  /// A name for each kind that the table has, starting with the boxes.
  [[nodiscard]] const std::vector<std::string>& part_names() const { return part_names_; }
  /// For each element, the place of its kind among those names.
  [[nodiscard]] std::span<const float> labels() const { return labels_; }

  /// The float model's table and another one, changed so that their plain SQNR is the figure:
  /// - All but the confidences are multiplied by their row's confidence in the float model.
  /// - Boxes and geometry lose their mean, since the grid of anchors is no signal. They are divided by their
  ///   row's spread, so that small objects count as much as large ones.
  /// - The errors of confidences and other scores count for less, and that of a box for more.
  [[nodiscard]] std::pair<Tensor, Tensor> as_judged(const Tensor& wanted, const Tensor& found) const;
  /// What `as_judged` multiplies each element's error by.
  [[nodiscard]] std::vector<float> error_weights(const Tensor& wanted) const;

 private:
  void standardize(int64_t first, Kind kind, const Moments& moments);

  int64_t axis_;
  AxisSplit layout_;
  bool is_standardized_;
  std::vector<Kind> columns_;
  std::vector<std::string> part_names_;
  std::vector<float> labels_;
  /// An element is judged as (value - offset) * gain.
  std::vector<float> offsets_;
  std::vector<float> gains_;
};

/// Tells from the float model's results whether a value is such a table.
class DetectionTableFinder {
 public:
  void observe(const Tensor& value);
  [[nodiscard]] std::optional<DetectionTable> table() const;
  [[nodiscard]] size_t samples() const { return samples_; }
  [[nodiscard]] const DetectionTable::Moments& moments() const { return moments_; }

 private:
  [[nodiscard]] std::optional<DetectionTable> table_along(int64_t axis) const;

  Tensor example_;
  DetectionTable::Moments moments_;
  /// For each element, whether it has left the range from 0 to 1.
  std::vector<uint8_t> is_no_probability_;
  size_t samples_ = 0;
};

/// The table for each shape that a value takes. It takes several where the image's size varies.
class DetectionTables {
 public:
  void observe(const Tensor& value);
  /// Ends the observing, and tells whether the value is a table. Its commonest shape decides that.
  bool settle();

  [[nodiscard]] const std::vector<std::string>& part_names() const { return commonest_->part_names(); }
  /// Null if the shape has another number of columns.
  [[nodiscard]] std::shared_ptr<const DetectionTable> of(const Shape& shape) const;

 private:
  std::map<Shape, DetectionTableFinder> finders_;
  std::map<Shape, std::shared_ptr<const DetectionTable>> tables_;
  std::shared_ptr<const DetectionTable> commonest_;
};

}  // namespace intaglio
