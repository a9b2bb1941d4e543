// Detections and labelled objects, and COCO's three measures of how alike two are.
#pragma once

#include "tasks/findings.h"

namespace intaglio::tasks {

/// One row of findings or of labels.
struct Object {
  std::span<const float> box;
  std::span<const float> keypoints;
  float score = 0;
  double area = 0;
  bool is_crowd = false;
  /// Empty unless the findings have `kMaskBits`.
  std::span<const uint64_t> mask;
  int64_t mask_pixels = 0;

  [[nodiscard]] double width() const { return double{box[2]} - box[0]; }
  [[nodiscard]] double height() const { return double{box[3]} - box[1]; }
  [[nodiscard]] int visible_keypoints() const {
    int count = 0;
    for (size_t i = 2; i < keypoints.size(); i += 3) count += keypoints[i] > 0 ? 1 : 0;
    return count;
  }
};

/// The objects refer to the findings' memory, and keep their order.
std::map<int64_t, std::vector<Object>> by_class(const Findings& findings);

/// These two are the IoU. For a crowd, only the guess's own area counts.
double box_overlap(const Object& guess, const Object& truth);
double mask_overlap(const Object& guess, const Object& truth);
/// COCO's object keypoint similarity. With no labelled keypoint, distances are to the box, widened threefold.
double keypoint_similarity(const Object& guess, const Object& truth);

}  // namespace intaglio::tasks
