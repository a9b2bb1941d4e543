// Average precision by COCO's rules, for objects of all sizes.
#include <bitset>
#include <cmath>

#include "support/convert.h"
#include "tasks/metrics/metric.h"

namespace intaglio::tasks {
namespace {

constexpr size_t kThresholds = 10;
constexpr int kRecallLevels = 101;

/// One row of findings or of labels.
struct Object {
  std::span<const float> box;
  std::span<const float> keypoints;
  float score = 0;
  double area = 0;
  bool is_crowd = false;

  [[nodiscard]] double width() const { return double{box[2]} - box[0]; }
  [[nodiscard]] double height() const { return double{box[3]} - box[1]; }
  [[nodiscard]] int visible_keypoints() const {
    int count = 0;
    for (size_t i = 2; i < keypoints.size(); i += 3) count += keypoints[i] > 0 ? 1 : 0;
    return count;
  }
};

std::map<int64_t, std::vector<Object>> by_class(const Findings& findings) {
  // Where the labels give no area, a person is taken to fill this share of the box, as is usual for
  // keypoints.
  constexpr double kFilledShare = 0.53;
  std::map<int64_t, std::vector<Object>> objects;
  const std::span classes = findings.at(heads::kClasses).values<int64_t>();
  const auto row_of = [&](const char* name, size_t row) {
    const std::span all =
        findings.contains(name) ? findings.at(name).values<float>() : std::span<const float>();
    return all.subspan(row * (all.size() / classes.size()), all.size() / classes.size());
  };
  for (size_t row = 0; row < classes.size(); ++row) {
    const auto number = [&](const char* name) { return findings.contains(name) ? row_of(name, row)[0] : 0; };
    Object object{row_of(heads::kBoxes, row), row_of(heads::kKeypoints, row), number(heads::kScores),
                  number(kAreas), number(kCrowds) != 0};
    if (object.area == 0) object.area = kFilledShare * object.width() * object.height();
    objects[classes[row]].push_back(object);
  }
  return objects;
}

/// For a crowd, only the guess's own area counts.
double box_overlap(const Object& guess, const Object& truth) {
  const auto shared = [&](size_t axis) {
    return std::max(double{std::min(guess.box[axis + 2], truth.box[axis + 2])} -
                        std::max(guess.box[axis], truth.box[axis]),
                    0.0);
  };
  const double both = shared(0) * shared(1);
  const double own = guess.width() * guess.height();
  return both > 0 ? both / (truth.is_crowd ? own : own + truth.width() * truth.height() - both) : 0;
}

/// COCO's object keypoint similarity. With no labelled keypoint, distances are to the box, widened threefold.
double keypoint_similarity(const Object& guess, const Object& truth) {
  // These are COCO's, for people: how far annotators differ, as a share of the object's size.
  constexpr std::array kDeviations = {.026, .025, .025, .035, .035, .079, .079, .072, .072,
                                      .062, .062, .107, .107, .087, .087, .089, .089};
  const size_t count = guess.keypoints.size() / 3;
  const int visible = truth.visible_keypoints();
  double sum = 0;
  for (size_t point = 0; point < count; ++point) {
    if (visible > 0 && !(truth.keypoints[3 * point + 2] > 0)) continue;
    double squared = 0;
    for (const size_t axis : {0, 1}) {
      const double place = guess.keypoints[3 * point + axis];
      const double side = axis == 0 ? truth.width() : truth.height();
      const double distance =
          visible > 0 ? place - truth.keypoints[3 * point + axis]
                      : std::max({truth.box[axis] - side - place, place - truth.box[axis + 2] - side, 0.0});
      squared += distance * distance;
    }
    const double deviation =
        count == kDeviations.size() ? kDeviations[point] : 1.0 / static_cast<double>(count);
    sum += std::exp(-squared / (8 * deviation * deviation * (truth.area + 1e-16)));
  }
  return sum / static_cast<double>(visible > 0 ? visible : count);
}

class AveragePrecision final : public Metric {
 public:
  explicit AveragePrecision(bool of_keypoints) : of_keypoints_(of_keypoints) {}

  void add(const Findings& truth, const Findings& found) override {
    std::map labelled = by_class(truth);
    for (auto& [number, objects] : labelled) {
      std::ranges::stable_sort(objects, {}, [&](const Object& object) { return is_ignored(object); });
      for (const Object& object : objects) {
        if (!is_ignored(object)) classes_[number].samples_of_objects.push_back(samples_);
      }
    }
    for (const auto& [number, guesses] : by_class(found)) {
      const size_t most = of_keypoints_ ? 20 : 100;
      match(std::span(guesses).first(std::min(guesses.size(), most)), labelled[number], classes_[number]);
    }
    ++samples_;
    is_sorted_ = false;
  }

  double points(std::span<const int> weights) override {
    double sum = 0;
    double count = 0;
    for (auto& [number, own] : classes_) {
      if (!is_sorted_) std::ranges::stable_sort(own.guesses, std::greater(), &Guess::score);
      double objects = 0;
      for (const size_t sample : own.samples_of_objects) objects += weights[sample];
      for (size_t threshold = 0; objects > 0 && threshold < kThresholds; ++threshold, ++count)
        sum += mean_precision(own.guesses, weights, objects, threshold);
    }
    is_sorted_ = true;
    return count > 0 ? 100 * sum / count : NAN;
  }

 private:
  struct Guess {
    float score;
    size_t sample;
    /// At each threshold.
    std::bitset<kThresholds> is_right;
    std::bitset<kThresholds> is_ignored;
  };
  struct OfClass {
    std::vector<Guess> guesses;
    std::vector<size_t> samples_of_objects;
  };

  [[nodiscard]] bool is_ignored(const Object& object) const {
    return object.is_crowd || (of_keypoints_ && object.visible_keypoints() == 0);
  }

  /// Each guess takes the most similar object that no better guess has. Ignored objects are the last resort.
  void match(std::span<const Object> guesses, std::span<const Object> objects, OfClass& own) const {
    std::vector<std::bitset<kThresholds>> is_taken(objects.size());
    std::vector<double> similarities(objects.size());
    for (const Object& guess : guesses) {
      std::ranges::transform(objects, similarities.begin(), [&](const Object& object) {
        return of_keypoints_ ? keypoint_similarity(guess, object) : box_overlap(guess, object);
      });
      Guess& result = own.guesses.emplace_back(Guess{guess.score, samples_});
      for (size_t threshold = 0; threshold < kThresholds; ++threshold) {
        double least = 0.5 + 0.05 * static_cast<double>(threshold);
        std::optional<size_t> best;
        for (size_t i = 0; i < objects.size(); ++i) {
          if (best && !is_ignored(objects[*best]) && is_ignored(objects[i])) break;
          if ((is_taken[i][threshold] && !objects[i].is_crowd) || !(similarities[i] >= least)) continue;
          least = similarities[i];
          best = i;
        }
        if (!best) continue;
        is_taken[*best][threshold] = true;
        (is_ignored(objects[*best]) ? result.is_ignored : result.is_right)[threshold] = true;
      }
    }
  }

  /// The mean, over the levels of recall, of the best precision at that recall or a higher one.
  static double mean_precision(std::span<const Guess> guesses, std::span<const int> weights, double objects,
                               size_t threshold) {
    std::array<double, kRecallLevels> best{};
    double right = 0;
    double all = 0;
    int level = 0;
    for (const Guess& guess : guesses) {
      if (guess.is_ignored[threshold] || weights[guess.sample] == 0) continue;
      all += weights[guess.sample];
      if (!guess.is_right[threshold]) continue;
      right += weights[guess.sample];
      while (level + 1 < kRecallLevels && (level + 1) * 0.01 <= right / objects) ++level;
      best[level] = std::max(best[level], right / all);
    }
    double sum = 0;
    double precision = 0;
    for (; level >= 0; --level) sum += precision = std::max(precision, best[level]);
    return sum / kRecallLevels;
  }

  bool of_keypoints_;
  std::map<int64_t, OfClass> classes_;
  size_t samples_ = 0;
  bool is_sorted_ = true;
};

}  // namespace

std::unique_ptr<Metric> box_precision() { return std::make_unique<AveragePrecision>(false); }
std::unique_ptr<Metric> keypoint_precision() { return std::make_unique<AveragePrecision>(true); }

}  // namespace intaglio::tasks
