#include "compiler/evaluate/detection_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace intaglio {
namespace {

constexpr int64_t kBoxColumns = 4;
/// Models that give fewer rows have chosen them already.
constexpr int64_t kFewestRows = 256;

/// By the kind of column. In YOLOv5n and YOLOX, nearly all the loss of mAP comes from the boxes: an error of
/// 4% in their sizes costs a point, where one of 10% in the scores costs nothing.
constexpr std::array kErrorWeights = {1.5F, kConfidenceWeight, kConfidenceWeight, 1.0F};

/// Calls `visit(first)` for each row. Its columns are `layout.inner` elements apart.
template <class Visit>
void for_each_row(AxisSplit layout, Visit visit) {
  for (int64_t outer = 0; outer < layout.outer; ++outer) {
    for (int64_t inner = 0; inner < layout.inner; ++inner) visit(outer * layout.size * layout.inner + inner);
  }
}

bool is_constant(std::span<const float> table, AxisSplit layout, int64_t column) {
  bool is_same = true;
  for_each_row(layout, [&](int64_t first) {
    is_same &= table[first + column * layout.inner] == table[column * layout.inner];
  });
  return is_same;
}

/// Whether objects lie in other places from sample to sample. If they do not, as in the frames of one clip,
/// the mean of the boxes holds their signal too.
bool objects_move(const DetectionTable::Moments& moments, AxisSplit layout, int64_t confidence) {
  double variance = 0;
  double squared_mean = 0;
  for_each_row(layout, [&](int64_t first) {
    const int64_t element = first + confidence * layout.inner;
    variance += moments.variances[element];
    squared_mean += moments.means[element] * moments.means[element];
  });
  return 2 * variance > squared_mean;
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

DetectionTable::DetectionTable(const Shape& shape, int64_t axis, const std::vector<Kind>& columns,
                               const Moments& moments)
    : axis_(axis),
      layout_(split_at(shape, axis)),
      is_standardized_(!moments.means.empty()),
      columns_(columns),
      labels_(element_count(shape)),
      offsets_(labels_.size()),
      gains_(labels_.size(), 1) {
  constexpr std::array kNames = {"boxes", "confidences", "other scores", "other geometry"};
  std::array<float, kNames.size()> labels{};
  for (const Kind kind : std::set(columns.begin(), columns.end())) {
    labels[kind] = static_cast<float>(part_names_.size());
    part_names_.emplace_back(kNames[kind]);
  }
  for (size_t element = 0; element < labels_.size(); ++element)
    labels_[element] = labels[columns[element / layout_.inner % layout_.size]];
  if (moments.means.empty()) return;
  for (const Kind kind : {box, geometry})
    for_each_row(layout_, [&](int64_t first) { standardize(first, kind, moments); });
}

DetectionTable DetectionTable::with_shape(const Shape& shape, const Moments& moments) const {
  DetectionTable table(shape, axis_, columns_, is_standardized_ ? moments : Moments());
  for (size_t element = 0; is_standardized_ && moments.means.empty() && element < table.gains_.size();
       ++element) {
    const Kind kind = columns_[element / table.layout_.inner % table.layout_.size];
    if (kind == box || kind == geometry) table.gains_[element] = 0;
  }
  return table;
}

void DetectionTable::standardize(int64_t first, Kind kind, const Moments& moments) {
  float sum = 0;
  float count = 0;
  for (int64_t column = 0; column < layout_.size; ++column) {
    if (columns_[column] == kind) sum += moments.variances[first + column * layout_.inner], ++count;
  }
  for (int64_t column = 0; column < layout_.size && std::isnormal(sum); ++column) {
    if (columns_[column] != kind) continue;
    const int64_t element = first + column * layout_.inner;
    offsets_[element] = moments.means[element];
    gains_[element] = std::sqrt(count / sum);
  }
}

std::vector<float> DetectionTable::error_weights(const Tensor& wanted) const {
  const std::span table = wanted.values<float>();
  std::vector<float> weights = gains_;
  for_each_row(layout_, [&](int64_t first) {
    float best = 0;
    for (int64_t column = 0; column < layout_.size; ++column) {
      if (columns_[column] == confidence) best = std::max(best, table[first + column * layout_.inner]);
    }
    for (int64_t column = 0; column < layout_.size; ++column)
      weights[first + column * layout_.inner] *=
          kErrorWeights[columns_[column]] * (columns_[column] == confidence ? 1 : best);
  });
  return weights;
}

std::pair<Tensor, Tensor> DetectionTable::as_judged(const Tensor& wanted, const Tensor& found) const {
  std::pair judged(wanted, found);
  const std::vector<float> weights = error_weights(wanted);
  const std::span reference = judged.first.values<float>();
  const std::span candidate = judged.second.values<float>();
  for_each_row(layout_, [&](int64_t element) {
    for (const Kind kind : columns_) {
      if (const float value = reference[element]; std::isfinite(value)) {
        if (kind != confidence)
          reference[element] = (value - offsets_[element]) * weights[element] / kErrorWeights[kind];
        candidate[element] = reference[element] + (candidate[element] - value) * weights[element];
      }
      element += layout_.inner;
    }
  });
  return judged;
}

void DetectionTableFinder::observe(const Tensor& value) {
  if (samples_++ == 0) example_ = value;
  const std::span values = value.values<float>();
  auto& [means, variances] = moments_;
  means.resize(values.size());
  variances.resize(values.size());
  is_no_probability_.resize(values.size());
  const float share = 1 / static_cast<float>(samples_);
  for (size_t element = 0; element < values.size(); ++element) {
    const float deviation = values[element] - means[element];
    means[element] += deviation * share;
    variances[element] = (1 - share) * (variances[element] + deviation * deviation * share);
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
  for (size_t element = 0; element < is_no_probability_.size(); ++element) {
    if (is_no_probability_[element] != 0) columns[element / layout.inner % layout.size] = geometry;
  }
  // The first probabilities are an objectness, or class scores, or the one and then the others. They follow
  // the box, though an objectness alone may come before it.
  const int64_t begin = std::ranges::find(columns, score) - columns.begin();
  const int64_t end = std::find(columns.begin() + begin, columns.end(), geometry) - columns.begin();
  const auto boxes = std::ranges::search_n(columns, kBoxColumns, geometry);
  const int64_t first_box = boxes.begin() - columns.begin();
  const bool adjoins = (first_box == 0 && begin == kBoxColumns) || (begin == 0 && first_box == 1);
  const std::span example = example_.values<float>();
  if (begin == end || boxes.empty() || !adjoins || is_constant(example, layout, begin)) return std::nullopt;
  std::ranges::fill(boxes, box);
  std::fill_n(columns.begin() + begin, are_conditional(example, layout, begin + 1, end) ? 1 : end - begin,
              confidence);
  return DetectionTable(example_.shape(), axis, columns,
                        objects_move(moments_, layout, begin) ? moments_ : DetectionTable::Moments());
}

void DetectionTables::observe(const Tensor& value) {
  constexpr size_t kMostShapes = 16;
  if (finders_.size() < kMostShapes || finders_.contains(value.shape()))
    finders_[value.shape()].observe(value);
}

bool DetectionTables::settle() {
  constexpr size_t kFewestForMoments = 5;
  const std::map finders = std::exchange(finders_, {});
  const auto most =
      std::ranges::max_element(finders, {}, [](const auto& entry) { return entry.second.samples(); });
  std::optional table = most != finders.end() ? most->second.table() : std::nullopt;
  if (!table) return false;
  commonest_ = tables_[most->first] = std::make_shared<DetectionTable>(std::move(*table));
  for (const auto& [shape, finder] : finders) {
    if (!tables_.contains(shape) && finder.samples() >= kFewestForMoments && commonest_->fits(shape))
      tables_[shape] = std::make_shared<DetectionTable>(commonest_->with_shape(shape, finder.moments()));
  }
  return true;
}

std::shared_ptr<const DetectionTable> DetectionTables::of(const Shape& shape) const {
  if (const auto known = tables_.find(shape); known != tables_.end()) return known->second;
  return commonest_->fits(shape) ? std::make_shared<DetectionTable>(commonest_->with_shape(shape, {}))
                                 : nullptr;
}

}  // namespace intaglio
