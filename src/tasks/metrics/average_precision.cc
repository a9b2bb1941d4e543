// Average precision by COCO's rules, for objects of all sizes.
#include <bitset>
#include <cmath>

#include "tasks/metrics/metric.h"
#include "tasks/metrics/objects.h"

namespace intaglio::tasks {
namespace {

constexpr size_t kThresholds = 10;
constexpr int kRecallLevels = 101;

class AveragePrecision final : public Metric {
 public:
  using Similarity = double (*)(const Object& guess, const Object& truth);

  explicit AveragePrecision(Similarity similarity)
      : similarity_(similarity), of_keypoints_(similarity == keypoint_similarity) {}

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
      std::ranges::transform(objects, similarities.begin(),
                             [&](const Object& object) { return similarity_(guess, object); });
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

  Similarity similarity_;
  bool of_keypoints_;
  std::map<int64_t, OfClass> classes_;
  size_t samples_ = 0;
  bool is_sorted_ = true;
};

}  // namespace

std::unique_ptr<Metric> box_precision() { return std::make_unique<AveragePrecision>(box_overlap); }
std::unique_ptr<Metric> mask_precision() { return std::make_unique<AveragePrecision>(mask_overlap); }
std::unique_ptr<Metric> keypoint_precision() {
  return std::make_unique<AveragePrecision>(keypoint_similarity);
}

}  // namespace intaglio::tasks
