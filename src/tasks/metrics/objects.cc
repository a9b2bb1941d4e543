#include "tasks/metrics/objects.h"

#include <bit>
#include <cmath>

#include "tasks/mask_bits.h"
#include "tasks/metrics/metric.h"

namespace intaglio::tasks {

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
    if (findings.contains(kMaskBits)) object.mask = mask_words(findings.at(kMaskBits), row);
    for (const uint64_t word : object.mask) object.mask_pixels += word == 0 ? 0 : std::popcount(word);
    objects[classes[row]].push_back(object);
  }
  return objects;
}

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

double mask_overlap(const Object& guess, const Object& truth) {
  int64_t both = 0;
  for (size_t i = 0; i < std::min(guess.mask.size(), truth.mask.size()); ++i) {
    if (const uint64_t shared = guess.mask[i] & truth.mask[i]; shared != 0) both += std::popcount(shared);
  }
  const int64_t either = truth.is_crowd ? guess.mask_pixels : guess.mask_pixels + truth.mask_pixels - both;
  return both > 0 ? static_cast<double>(both) / static_cast<double>(either) : 0;
}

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

}  // namespace intaglio::tasks
