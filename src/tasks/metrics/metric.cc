#include "tasks/metrics/metric.h"

#include <cmath>

namespace intaglio::tasks {
namespace {

class Top1 final : public Metric {
 public:
  void add(const Findings& truth, const Findings& found) override {
    const std::span wanted = truth.at(heads::kClasses).values<int64_t>();
    const std::span guesses = found.at(heads::kClasses).values<int64_t>();
    is_right_.push_back(!wanted.empty() && !guesses.empty() && guesses[0] == wanted[0]);
  }

  double points(std::span<const int> weights) override {
    double right = 0;
    double all = 0;
    for (size_t sample = 0; sample < weights.size(); ++sample) {
      right += is_right_[sample] ? weights[sample] : 0;
      all += weights[sample];
    }
    return 100 * right / all;
  }

 private:
  std::vector<bool> is_right_;
};

/// The mean is over the classes that are labelled or found anywhere.
class MeanIou final : public Metric {
 public:
  void add(const Findings& truth, const Findings& found) override {
    const std::span wanted = truth.at(heads::kClassMap).values<int32_t>();
    const std::span guesses = found.at(heads::kClassMap).values<int32_t>();
    Overlaps& overlaps = samples_.emplace_back();
    for (size_t first = 0, end = 0; first < wanted.size(); first = end) {
      while (end < wanted.size() && wanted[end] == wanted[first] && guesses[end] == guesses[first]) ++end;
      if (wanted[first] == kUnlabelled) continue;
      const auto pixels = static_cast<double>(end - first);
      Overlap& labelled = overlaps[wanted[first]];
      labelled.either += pixels;
      (wanted[first] == guesses[first] ? labelled.both : overlaps[guesses[first]].either) += pixels;
    }
  }

  double points(std::span<const int> weights) override {
    Overlaps total;
    for (size_t sample = 0; sample < weights.size(); ++sample) {
      if (weights[sample] == 0) continue;
      for (const auto& [number, overlap] : samples_[sample]) {
        total[number].both += weights[sample] * overlap.both;
        total[number].either += weights[sample] * overlap.either;
      }
    }
    double sum = 0;
    for (const auto& [number, overlap] : total) sum += overlap.both / overlap.either;
    return total.empty() ? NAN : 100 * sum / static_cast<double>(total.size());
  }

 private:
  struct Overlap {
    double both = 0;
    double either = 0;
  };
  using Overlaps = std::map<int32_t, Overlap>;

  std::vector<Overlaps> samples_;
};

}  // namespace

std::unique_ptr<Metric> top1_accuracy() { return std::make_unique<Top1>(); }
std::unique_ptr<Metric> mean_iou() { return std::make_unique<MeanIou>(); }

const MetricKind& main_metric(heads::Task task) {
  static constexpr std::array<MetricKind, 3> kByTask = {
      {{"map", "mAP", box_precision}, {"top1", "top-1", top1_accuracy}, {"miou", "mIoU", mean_iou}}};
  return kByTask[static_cast<size_t>(task)];
}

Findings as_truth(Findings of_float) {
  Findings truth = above(std::move(of_float), heads::kForShowing.min_score);
  if (truth.contains(heads::kKeypoints)) {
    const std::span points = truth.at(heads::kKeypoints).values<float>();
    for (size_t i = 2; i < points.size(); i += 3) points[i] = points[i] > 0.5F ? 1 : 0;
  }
  return truth;
}

}  // namespace intaglio::tasks
