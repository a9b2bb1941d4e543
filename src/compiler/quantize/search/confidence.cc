#include "compiler/quantize/search/confidence.h"

#include <cmath>

#include "support/text.h"

namespace intaglio {

double margin_for(size_t scenes) {
  // The error of a mean falls with the root of the count. From 100 scenes on, the tolerance covers it.
  const double count = std::clamp<double>(static_cast<double>(scenes), 8, 100);
  return kToleratedDecibels * (std::sqrt(100 / count) - 1);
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
