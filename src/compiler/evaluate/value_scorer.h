// How one float value is scored against the float model's.
//
// Scores beside boxes would vanish in one figure for the whole value. So its parts are sorted into bands of
// like size, and each band has a figure of its own. And a softmax ignores what all classes have in common, so
// logits get no credit for that offset.
#pragma once

#include "compiler/evaluate/detection_table.h"
#include "compiler/evaluate/error_meter.h"
#include "compiler/evaluate/parts.h"

namespace intaglio {

/// The errors in one band.
struct BandMeter {
  ErrorMeter whole;
  /// Measures the mean over the classes at each position. It stays empty unless the value could be logits.
  ErrorMeter offset;
  double elements = 0;
  double positions = 0;

  void add(const BandMeter& other);
  /// Whether the classes have far more in common than chance gives them.
  [[nodiscard]] bool has_offset() const;
  [[nodiscard]] ErrorMeter centred() const;
  /// The lower of the figures with and without such an offset.
  [[nodiscard]] OutputError result(std::string name) const;
};

class ValueScorer {
 public:
  /// `names` has the name of each node in the value's graph, by id.
  ValueScorer(const quantize::Parts& parts, const Shape& shape, const std::vector<std::string>& names,
              bool holds_confidences);

  /// Call `observe` on each of the float model's results, then `sort_into_bands`, and only then the rest.
  /// `labels` are those of `quantize::Parts`, or empty.
  void observe(const Tensor& wanted, std::span<const float> labels);
  void sort_into_bands();

  /// The bands' names, loudest first: "from conv7, channel 4".
  [[nodiscard]] const std::vector<std::string>& band_names() const { return band_names_; }
  /// Whether the first band sets the figure of the whole value, and so needs none of its own.
  [[nodiscard]] bool first_band_is_loudest() const { return !detections_; }
  [[nodiscard]] std::vector<BandMeter> score(const Tensor& wanted, const Tensor& found,
                                             std::span<const float> labels) const;
  /// Makes a gradient of random signs weigh each error as the score does. `usual` has the float model's
  /// meters for a mean sample.
  void weigh(Tensor& signs, const Tensor& wanted, std::span<const float> labels,
             std::span<const BandMeter> usual) const;

  /// Follows `weigh`, since an error in an offset counts only against the whole signal.
  void discount_offsets(Tensor& signs, std::span<const float> labels, std::span<const BandMeter> usual) const;

 private:
  struct Part {
    size_t origin;
    int64_t channel;
    double energy = 0;
    double nonzeros = 0;
    float peak = 0;
    /// The sum of the part's level in dB, over the samples in which it is not all zeros.
    double levels = 0;
    double samples = 0;
  };
  using Group = std::vector<size_t>;

  [[nodiscard]] std::vector<BandMeter> measure(const Tensor& wanted, const Tensor& found,
                                               std::span<const float> labels) const;
  [[nodiscard]] std::vector<Group> split_by_size(size_t origin) const;
  [[nodiscard]] std::string name_of(const Group& group) const;
  [[nodiscard]] size_t band_at(std::span<const float> labels, size_t element) const;
  /// Calls `visit(first, count, stride)` for each line of elements that could share an offset.
  template <class Visit>
  void for_each_position(const Shape& shape, Visit visit) const;

  std::vector<quantize::Origin> origins_;
  std::vector<std::string> origin_names_;
  std::optional<int64_t> class_axis_;
  bool could_be_picture_;
  float error_weight_;
  std::vector<Part> parts_;
  size_t samples_ = 0;
  /// The band of each part.
  std::vector<size_t> bands_;
  std::vector<std::string> band_names_;
  std::optional<DetectionTables> finder_;
  /// If the value is such a table, its kinds of column are the parts and the bands.
  std::optional<DetectionTables> detections_;
};

/// Pads the elements with zeros from their lengths to the capacity.
std::vector<float> padded(std::span<const float> elements, const Shape& lengths, const Shape& capacity);

}  // namespace intaglio
