#include "compiler/evaluate/value_scorer.h"

#include <numeric>

#include "compiler/ops/indexing.h"
#include "compiler/quantize/names.h"
#include "support/shape.h"
#include "support/text.h"

namespace intaglio {
namespace {

/// Parts within this many dB of each other weigh enough in a common figure.
constexpr double kWidestBand = 20;
/// The channels of one layer are split only where their levels leave a gap of this many dB. The scores of
/// rare and common classes differ by more in all, but leave no gap.
constexpr double kLeastGap = 10;
/// By chance, n values all lie g dB under the others once in 10^(n g / 20) times. A split needs this n g.
constexpr double kLeastEvidence = 120;

double level_of(double power) { return -decibels_of(std::clamp(power, 1e-37, 1e37)); }

float per_signal(double signal) { return signal > 0x1p-120 ? static_cast<float>(1 / std::sqrt(signal)) : 0; }

float weight_of(const BandMeter& band) {
  return per_signal(band.has_offset() ? band.centred().signal : band.whole.signal);
}

}  // namespace

void BandMeter::add(const BandMeter& other) {
  whole.add(other.whole);
  offset.add(other.offset);
  elements += other.elements;
  positions += other.positions;
}

bool BandMeter::has_offset() const {
  // By chance, the mean of n classes holds 1/n of their energy. If it holds all, they are copies.
  const double share = positions > 0 && whole.signal > 0 ? offset.signal / whole.signal : 0;
  return share > std::min(2 * positions / std::max(elements, 1.0), 0.75) && share < 1 - 1e-9;
}

ErrorMeter BandMeter::centred() const {
  return {whole.signal - offset.signal, std::max(whole.energy - offset.energy, 0.0),
          whole.product - offset.product, std::max(whole.noise - offset.noise, 0.0)};
}

OutputError BandMeter::result(std::string name) const {
  const OutputError plain = whole.result(name);
  return has_offset() ? std::ranges::min(plain, centred().result(std::move(name)), {}, &OutputError::decibels)
                      : plain;
}

ValueScorer::ValueScorer(const quantize::Parts& parts, const Shape& shape,
                         const std::vector<std::string>& names, bool holds_confidences)
    : origins_(parts.origins),
      class_axis_(parts.class_axis),
      could_be_picture_(class_axis_ && shape.size() >= 4 && shape[*class_axis_] == 3),
      error_weight_(holds_confidences ? kConfidenceWeight : 1) {
  for (const quantize::Origin& origin : origins_) {
    for (int64_t channel = 0; channel < origin.channels; ++channel)
      parts_.push_back({origin_names_.size(), channel});
    origin_names_.push_back(names[origin.id]);
  }
  if (parts.could_be_detections && !holds_confidences) finder_.emplace();
}

void ValueScorer::observe(const Tensor& wanted, std::span<const float> labels) {
  if (finder_) finder_->observe(wanted);
  const std::span values = wanted.values<float>();
  std::vector<Part> here(parts_.size());
  for (size_t element = 0; element < values.size(); ++element) {
    const float value = values[element];
    if (value == 0 || !std::isfinite(value)) continue;
    Part& part = here[labels.empty() ? 0 : static_cast<size_t>(labels[element])];
    part.energy += double{value} * value;
    part.peak = std::max(part.peak, std::fabs(value));
    ++part.nonzeros;
  }
  for (size_t number = 0; number < parts_.size(); ++number) {
    if (here[number].nonzeros == 0) continue;
    Part& part = parts_[number];
    part.energy += here[number].energy;
    part.nonzeros += here[number].nonzeros;
    part.peak = std::max(part.peak, here[number].peak);
    part.levels += level_of(here[number].energy / here[number].nonzeros);
    ++part.samples;
  }
  ++samples_;
}

std::vector<ValueScorer::Group> ValueScorer::split_by_size(size_t origin) const {
  Group order;
  double values_below = 0;
  float peak = 0;
  for (size_t number = 0; number < parts_.size(); ++number) {
    if (parts_[number].origin != origin || parts_[number].samples == 0) continue;
    order.push_back(number);
    values_below += parts_[number].nonzeros;
    peak = std::max(peak, parts_[number].peak);
  }
  const auto level = [&](size_t number) { return parts_[number].levels / parts_[number].samples; };
  std::ranges::stable_sort(order, std::greater(), level);
  // In a few samples, a classifier's scores have a gap between the classes that are there and the others.
  constexpr size_t kFewestForScores = 8;
  const bool may_split = !origins_[origin].is_vector || peak > 1 || samples_ >= kFewestForScores;
  std::vector<Group> groups;
  for (size_t place = 0; place < order.size(); ++place) {
    const double gap = place > 0 ? level(order[place - 1]) - level(order[place]) : 0;
    if (place == 0 || (may_split && gap >= kLeastGap && gap * values_below >= kLeastEvidence))
      groups.emplace_back();
    groups.back().push_back(order[place]);
    values_below -= parts_[order[place]].nonzeros;
  }
  return groups;
}

std::string ValueScorer::name_of(const Group& group) const {
  const size_t origin = parts_[group[0]].origin;
  std::string name = "from " + origin_names_[origin];
  if (std::ssize(group) == origins_[origin].channels) return name;
  const auto [first, last] = std::ranges::minmax(group);
  if (first == last) return text(name, ", channel ", parts_[first].channel);
  return text(name, ", ", last - first + 1 > group.size() ? text(group.size(), " of ") : "", "channels ",
              parts_[first].channel, " to ", parts_[last].channel);
}

void ValueScorer::sort_into_bands() {
  if (finder_ && finder_->settle()) detections_ = std::move(finder_);
  finder_.reset();
  if (detections_) {
    band_names_ = detections_->part_names();
    bands_.resize(band_names_.size());
    std::iota(bands_.begin(), bands_.end(), 0);
    class_axis_.reset();
    return;
  }
  std::vector<Group> groups;
  for (size_t origin = 0; origin < origins_.size(); ++origin)
    std::ranges::move(split_by_size(origin), std::back_inserter(groups));
  const auto level = [&](const Group& group) {
    double energy = 0;
    double nonzeros = 0;
    for (const size_t number : group) energy += parts_[number].energy, nonzeros += parts_[number].nonzeros;
    return level_of(energy / nonzeros);
  };
  std::ranges::stable_sort(groups, std::greater(), level);
  std::vector<std::vector<Group>> bands;
  for (Group& group : groups) {
    if (bands.empty() || level(group) < level(bands.back()[0]) - kWidestBand) bands.emplace_back();
    bands.back().push_back(std::move(group));
  }
  // A part that was always zero has no level of its own, and joins the quietest band.
  bands_.assign(parts_.size(), std::max<size_t>(bands.size(), 1) - 1);
  for (const std::vector<Group>& band : bands) {
    for (const Group& group : band) {
      for (const size_t number : group) bands_[number] = band_names_.size();
    }
    band_names_.push_back(name_of(band[0]) +
                          (band.size() > 1 ? text(" and ", band.size() - 1, " more") : ""));
  }
  band_names_.resize(std::max<size_t>(bands.size(), 1));
}

size_t ValueScorer::band_at(std::span<const float> labels, size_t element) const {
  return element < labels.size() ? bands_[static_cast<size_t>(labels[element])] : 0;
}

template <class Visit>
void ValueScorer::for_each_position(const Shape& shape, Visit visit) const {
  if (!class_axis_) return;
  // What a picture's colours have in common is its brightness, so only its overall mean is an offset.
  const auto [outer, size, inner] =
      could_be_picture_ ? AxisSplit{1, element_count(shape), 1} : split_at(shape, *class_axis_);
  for (int64_t position = 0; position < outer * inner; ++position)
    visit(position / inner * size * inner + position % inner, size, inner);
}

std::vector<BandMeter> ValueScorer::score(const Tensor& wanted, const Tensor& found,
                                          std::span<const float> labels) const {
  const auto table = detections_ ? detections_->of(wanted.shape()) : nullptr;
  if (table == nullptr || wanted.shape() != found.shape()) {
    std::vector<BandMeter> meters = measure(wanted, found, detections_ ? std::span<const float>() : labels);
    for (BandMeter& meter : meters) meter.whole.noise *= error_weight_ * error_weight_;
    return meters;
  }
  const auto [reference, candidate] = table->as_judged(wanted, found);
  return measure(reference, candidate, table->labels());
}

std::vector<BandMeter> ValueScorer::measure(const Tensor& wanted, const Tensor& found,
                                            std::span<const float> labels) const {
  std::vector<BandMeter> meters(band_names_.size());
  if (wanted.shape() != found.shape()) {
    meters[0].whole.add(wanted, found);
    return meters;
  }
  const std::span reference = wanted.values<float>();
  const std::span candidate = found.values<float>();
  if (meters.size() == 1) labels = {};
  for (size_t element = 0; element < reference.size();) {
    const size_t band = band_at(labels, element);
    ErrorMeter run;
    for (; element < reference.size() && band_at(labels, element) == band; ++element)
      run.add(reference[element], candidate[element]);
    meters[band].whole.add(run);
  }

  struct Sums {
    double wanted = 0;
    double found = 0;
    double count = 0;
  };
  std::vector<Sums> sums(meters.size());
  for_each_position(wanted.shape(), [&](int64_t first, int64_t count, int64_t stride) {
    for (int64_t element = first; element < first + count * stride; element += stride) {
      if (!std::isfinite(reference[element] - candidate[element])) continue;
      Sums& own = sums[band_at(labels, element)];
      own = {own.wanted + reference[element], own.found + candidate[element], own.count + 1};
    }
    for (size_t band = 0; band < meters.size(); ++band) {
      const Sums own = std::exchange(sums[band], {});
      if (own.count < 2) continue;
      meters[band].offset.add(own.wanted / std::sqrt(own.count), own.found / std::sqrt(own.count));
      meters[band].elements += own.count;
      ++meters[band].positions;
    }
  });
  return meters;
}

void ValueScorer::weigh(Tensor& signs, const Tensor& wanted, std::span<const float> labels,
                        std::span<const BandMeter> usual) const {
  std::vector<float> weights(usual.size());
  std::ranges::transform(usual, weights.begin(),
                         [&](const BandMeter& band) { return weight_of(band) * error_weight_; });
  const std::span values = signs.values<float>();
  std::vector<float> kinds;
  if (const auto table = detections_ ? detections_->of(wanted.shape()) : nullptr) {
    kinds = padded(table->labels(), wanted.shape(), signs.shape());
    std::ranges::transform(values, padded(table->error_weights(wanted), wanted.shape(), signs.shape()),
                           values.begin(), std::multiplies());
  }
  if (detections_) labels = kinds;
  for (size_t element = 0; element < values.size(); ++element)
    values[element] *= weights[band_at(labels, element)];
}

void ValueScorer::discount_offsets(Tensor& signs, std::span<const float> labels,
                                   std::span<const BandMeter> usual) const {
  const std::span values = signs.values<float>();
  for (size_t band = 0; band < usual.size(); ++band) {
    if (!usual[band].has_offset()) continue;
    const double ignored =
        1 - per_signal(usual[band].whole.signal) / std::max(weight_of(usual[band]), 1e-37F);
    for_each_position(signs.shape(), [&](int64_t first, int64_t count, int64_t stride) {
      double sum = 0;
      double members = 0;
      for (int64_t element = first; element < first + count * stride; element += stride) {
        if (band_at(labels, element) == band) sum += values[element], ++members;
      }
      for (int64_t element = first; element < first + count * stride; element += stride) {
        if (band_at(labels, element) == band) values[element] -= static_cast<float>(ignored * sum / members);
      }
    });
  }
}

std::vector<float> padded(std::span<const float> elements, const Shape& lengths, const Shape& capacity) {
  if (elements.empty() || lengths == capacity) return {elements.begin(), elements.end()};
  std::vector<float> all(element_count(capacity));
  const Shape strides = dense_strides(capacity);
  const float* next = elements.data();
  ops::for_each_index(lengths, [&](const Shape& index) {
    all[std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0})] = *next++;
  });
  return all;
}

}  // namespace intaglio
