#include "compiler/quantize/search/confidence.h"

#include <cmath>

#include "support/text.h"

namespace intaglio {

double margin_for(size_t scenes) {
  // The error of a mean falls with the root of the count. From 100 scenes on, the tolerance covers it.
  const double count = std::clamp<double>(static_cast<double>(scenes), 8, 100);
  return kToleratedDecibels * (std::sqrt(100 / count) - 1);
}

double margin_for_learning(std::span<const SampleError> samples, size_t scenes) {
  double sum = 0;
  double squares = 0;
  for (const SampleError& sample : samples) {
    const double noise = relative_noise_at(sample.decibels);
    sum += noise;
    squares += noise * noise;
  }
  const size_t independent = std::min(samples.size(), scenes);
  if (independent < 2 || !std::isnormal(sum)) return kMostMarginForLearning;
  const double relative_variance =
      std::max(static_cast<double>(samples.size()) * squares / (sum * sum) - 1, 0.0);
  const double relative_error = std::sqrt(relative_variance / static_cast<double>(independent - 1));
  return std::min(-decibels_of(1 + 2 * relative_error), kMostMarginForLearning);
}

std::string reason_for_no_verdict(const SampleSurvey& survey, double surplus) {
  const size_t scenes = survey.scene_count();
  if (survey.look_wrong) return "the samples look wrong. See to the warnings";
  if (scenes < kFewestScenes) {
    return text(scenes < survey.scenes.size()
                    ? text("the ", survey.scenes.size(), " samples are near copies of only ")
                    : text("there ", scenes == 1 ? "is" : "are", " only "),
                counted(static_cast<int64_t>(scenes), "scene"), ". Give at least ", kFewestScenes,
                " that differ, and about 100 if you can");
  }
  if (surplus < margin_for(scenes) - kToleratedDecibels)
    return text("the error is too near it for only ", scenes, " scenes to tell. Give more");
  return "";
}

}  // namespace intaglio
