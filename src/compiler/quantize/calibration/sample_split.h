// Which samples calibrate, and which judge.
#pragma once

#include "compiler/evaluate/sample_pass.h"

namespace intaglio {

/// What a first look at all the samples has found.
struct SampleSurvey {
  /// For each sample, the number of its scene.
  std::vector<size_t> scenes;
  /// The inputs that hold photographs, and how pixels became each.
  std::map<std::string, Preprocessing> images;
  /// For each sample, whether it takes its state from the one before. It is empty if there is no loop.
  std::vector<bool> continues;
  /// The inputs that are zeros in every sample, and were guessed to be states.
  std::vector<std::string> blank_inputs;
  /// Whether a warning says that the samples' values are unlike those that the model will meet in use.
  bool look_wrong = false;

  [[nodiscard]] size_t scene_count() const { return scenes.empty() ? 1 : std::ranges::max(scenes) + 1; }
};

/// Each pass has its samples, and then copies of them in other light if they are photographs.
struct SampleSplit {
  SamplePass calibration;
  /// Holds every fifth scene. With one scene or under ten samples, it reuses the calibration samples.
  SamplePass judging;
  /// Some of the calibration samples, and more copies than calibration has.
  SamplePass learning;
  size_t calibration_samples = 0;
  size_t calibration_scenes = 0;
  /// How many of the judged samples calibration has not seen.
  size_t held_out_samples = 0;
};

/// The survey must outlive the result.
SampleSplit split_samples(const SamplePass& all, const SampleSurvey& survey);

}  // namespace intaglio
