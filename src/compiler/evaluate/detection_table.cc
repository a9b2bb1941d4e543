#include "compiler/evaluate/detection_table.h"

#include <algorithm>
#include <cmath>

namespace intaglio {
namespace {

constexpr int64_t kBoxColumns = 4;
/// Models that give fewer rows have chosen them already.
constexpr int64_t kFewestRows = 256;
/// The mean of fewer tables would hold much of their signal.
constexpr size_t kFewestForMean = 4;

/// Calls `visit(first)` for each row. Its columns are `layout.inner` elements apart.
template <class Visit>
void for_each_row(AxisSplit layout, Visit visit) {
  for (int64_t outer = 0; outer < layout.outer; ++outer) {
    for (int64_t inner = 0; inner < layout.inner; ++inner) visit(outer * layout.size * layout.inner + inner);
  }
}

/// Class scores that hold only if there is an object are high in the background too, unlike confidences.
bool are_conditional(std::span<const float> table, AxisSplit layout, int64_t begin, int64_t end) {
  constexpr double kHighestBackground = 0.1;
  double sum = 0;
  for_each_row(layout, [&](int64_t first) {
    float best = 0;
    for (int64_t column = begin; column < end; ++column)
      best = std::max(best, table[first + column * layout.inner]);
    sum += best;
  });
  return sum > kHighestBackground * static_cast<double>(layout.outer * layout.inner);
}

}  // namespace

DetectionTable::DetectionTable(AxisSplit layout, std::vector<Kind> columns, std::vector<float> means)
    : layout_(layout), columns_(std::move(columns)), labels_(means.size()), means_(std::move(means)) {
  for (size_t element = 0; element < means_.size(); ++element) {
    const Kind kind = columns_[element / layout_.inner % layout_.size];
    labels_[element] = kind;
    if (kind != box || !std::isfinite(means_[element])) means_[element] = 0;
  }
}

std::vector<float> DetectionTable::error_weights(const Tensor& wanted) const {
  const std::span table = wanted.values<float>();
  std::vector<float> weights(table.size());
  for_each_row(layout_, [&](int64_t first) {
    float best = 0;
    for (int64_t column = 0; column < layout_.size; ++column) {
      if (columns_[column] == confidence) best = std::max(best, table[first + column * layout_.inner]);
    }
    for (int64_t column = 0; column < layout_.size; ++column)
      weights[first + column * layout_.inner] = columns_[column] == confidence ? 0.5F : best;
  });
  return weights;
}

std::pair<Tensor, Tensor> DetectionTable::as_judged(const Tensor& wanted, const Tensor& found) const {
  std::pair judged(wanted, found);
  const std::vector<float> weights = error_weights(wanted);
  const std::span reference = judged.first.values<float>();
  const std::span candidate = judged.second.values<float>();
  for (size_t element = 0; element < weights.size(); ++element) {
    if (!std::isfinite(reference[element])) continue;
    const float error = (candidate[element] - reference[element]) * weights[element];
    if (labels_[element] != static_cast<float>(confidence))
      reference[element] = (reference[element] - means_[element]) * weights[element];
    candidate[element] = reference[element] + error;
  }
  return judged;
}

void DetectionTableFinder::observe(const Tensor& value) {
  if (samples_++ == 0) example_ = value;
  const std::span values = value.values<float>();
  means_.resize(values.size());
  is_no_probability_.resize(values.size());
  const float share = 1 / static_cast<float>(samples_);
  for (size_t element = 0; element < values.size(); ++element) {
    means_[element] += (values[element] - means_[element]) * share;
    is_no_probability_[element] |= values[element] >= 0 && values[element] <= 1 ? 0 : 1;
  }
}

std::optional<DetectionTable> DetectionTableFinder::table() const {
  if (samples_ == 0 || example_.shape().size() < 3) return std::nullopt;
  const std::optional channels_last = table_along(std::ssize(example_.shape()) - 1);
  return channels_last ? channels_last : table_along(1);
}

std::optional<DetectionTable> DetectionTableFinder::table_along(int64_t axis) const {
  using enum DetectionTable::Kind;
  const AxisSplit layout = split_at(example_.shape(), axis);
  if (layout.outer * layout.inner < std::max(kFewestRows, layout.size)) return std::nullopt;
  std::vector columns(layout.size, score);
  for (size_t element = 0; element < means_.size(); ++element) {
    if (is_no_probability_[element] != 0) columns[element / layout.inner % layout.size] = box;
  }
  // The first probabilities are an objectness, or class scores, or the one and then the others.
  const auto begin = std::ranges::find(columns, score);
  if (begin == columns.end() || std::ranges::count(columns, box) < kBoxColumns) return std::nullopt;
  const auto end = std::find(begin, columns.end(), box);
  const bool has_objectness =
      are_conditional(example_.values<float>(), layout, begin + 1 - columns.begin(), end - columns.begin());
  std::fill(begin, has_objectness ? begin + 1 : end, confidence);
  return DetectionTable(layout, std::move(columns),
                        samples_ < kFewestForMean ? std::vector<float>(means_.size()) : means_);
}

}  // namespace intaglio
