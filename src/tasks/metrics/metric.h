// The figures by which a task is judged: mAP, top-1 and mIoU.
#pragma once

#include <memory>

#include "tasks/findings.h"

namespace intaglio::tasks {

/// The labels of one sample have the form of findings, with no scores. Detections may also have these.
inline constexpr const char* kCrowds = "crowds";
inline constexpr const char* kAreas = "areas";
/// A pixel of a class map that does not count.
inline constexpr int32_t kUnlabelled = -1;

class Metric {
 public:
  virtual ~Metric() = default;

  /// Adds the next sample.
  virtual void add(const Findings& truth, const Findings& found) = 0;
  /// From 0 to 100, where each sample counts as often as its weight says. NaN if those have nothing to find.
  virtual double points(std::span<const int> weights) = 0;
};

/// COCO's: the mean over classes and over ten thresholds from 0.5 to 0.95, of IoU or of keypoints'
/// similarity.
std::unique_ptr<Metric> box_precision();
std::unique_ptr<Metric> mask_precision();
std::unique_ptr<Metric> keypoint_precision();
std::unique_ptr<Metric> top1_accuracy();
std::unique_ptr<Metric> mean_iou();

struct MetricKind {
  /// In JSON, and for people.
  std::string_view key;
  std::string_view title;
  std::unique_ptr<Metric> (*make)();
};

const MetricKind& main_metric(heads::Task task);
inline constexpr MetricKind kMaskMetric{"mask_map", "mask mAP", mask_precision};
inline constexpr MetricKind kKeypointMetric{"keypoint_map", "keypoint mAP", keypoint_precision};

/// Takes the float model's sure findings for labels.
Findings as_truth(Findings of_float);

}  // namespace intaglio::tasks
