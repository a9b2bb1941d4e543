#include "compiler/quantize/calibration/sample_split.h"

#include "samples/light.h"

namespace intaglio {
namespace {

constexpr size_t kFewestToHoldOut = 10;
/// Each trial of the precision search runs a quantized model on this many samples, and on their copies.
constexpr size_t kMostJudgedSamples = 40;
/// Calibration gets this many copies in each kind of light.
constexpr size_t kCalibrationRounds = 3;
/// Learning keeps these samples on disk, with the float model's results, and so many copies in each light.
constexpr size_t kMostLearningSamples = 128;
constexpr size_t kLearningRounds = 6;
/// A state's error may build up over many frames.
constexpr size_t kMostLoopedFrames = 200;

/// Adds `rounds` copies in each kind of light, spread over the samples.
void add_copies(size_t rounds, const SampleSurvey& survey, SamplePass& pass) {
  if (survey.images.empty()) return;
  std::vector<PassItem> originals;
  std::ranges::copy_if(pass.items, std::back_inserter(originals), &PassItem::is_judged);
  const size_t count = rounds * kLights;
  for (size_t number = 0; number < count; ++number)
    pass.items.push_back({originals[number * originals.size() / count].sample, number});
  pass.read = [read = pass.read, &survey](const PassItem& item) {
    TensorMap inputs = read(item);
    for (const auto& [name, preprocessing] : survey.images) {
      if (item.light) inputs.at(name) = in_other_light(inputs.at(name), preprocessing, *item.light);
    }
    return inputs;
  };
}

/// Adds the frames that lead up to the judged ones, since a loop cannot skip any.
void lead_up_to(const SampleSurvey& survey, SamplePass& judging) {
  std::map<size_t, PassItem> frames;
  for (const PassItem& item : judging.items) {
    size_t frame = item.sample;
    frames[frame] = {.sample = frame, .continues = survey.continues[frame]};
    while (survey.continues[frame] && !frames.contains(frame - 1) && frames.size() < kMostLoopedFrames) {
      --frame;
      frames[frame] = {.sample = frame, .continues = survey.continues[frame], .is_judged = false};
    }
    frames[frame].continues &= frames.contains(frame - 1);
  }
  judging.items.clear();
  for (const auto& [frame, item] : frames) judging.items.push_back(item);
}

/// If a loop was only guessed, its inputs may be zeros in use too, so the file must hold for both.
void add_blank_copies(const SampleSurvey& survey, SamplePass& judging) {
  constexpr size_t kCopies = 8;
  if (survey.blank_inputs.empty()) return;
  SamplePass originals = judging;
  std::erase_if(originals.items, [](const PassItem& item) { return !item.is_judged || item.light; });
  for (const PassItem& item : originals.at_most(kCopies).items)
    judging.items.push_back({.sample = item.sample, .is_blank = true});
  judging.read = [read = judging.read, &survey](const PassItem& item) {
    TensorMap inputs = read(item);
    for (const std::string& name : survey.blank_inputs) {
      if (item.is_blank) std::ranges::fill(inputs.at(name).bytes(), std::byte{0});
    }
    return inputs;
  };
}

}  // namespace

SampleSplit split_samples(const SamplePass& all, const SampleSurvey& survey) {
  const size_t scenes = survey.scene_count();
  SampleSplit split{.calibration = all, .judging = all, .learning = all, .calibration_scenes = scenes};
  const bool holds_out = all.items.size() >= kFewestToHoldOut && scenes > 1;
  if (holds_out) {
    // Every fifth scene is held out, or the last one if there are under five.
    const auto is_held_out = [&](const PassItem& item) {
      return survey.scenes[item.sample] % 5 == std::min<size_t>(scenes, 5) - 1;
    };
    std::erase_if(split.calibration.items, is_held_out);
    std::erase_if(split.judging.items, std::not_fn(is_held_out));
    split.calibration_scenes -= std::max<size_t>(scenes / 5, 1);
  }
  split.judging.items = split.judging.at_most(kMostJudgedSamples).items;
  split.calibration_samples = split.calibration.items.size();
  split.held_out_samples = holds_out ? split.judging.items.size() : 0;
  if (!survey.continues.empty()) lead_up_to(survey, split.judging);
  split.learning.items = split.calibration.at_most(kMostLearningSamples).items;
  add_copies(kLearningRounds, survey, split.learning);
  add_copies(kCalibrationRounds, survey, split.calibration);
  add_copies(1, survey, split.judging);
  add_blank_copies(survey, split.judging);
  return split;
}

}  // namespace intaglio
