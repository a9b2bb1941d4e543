// `intaglio eval`: a file's mAP, top-1 or mIoU, beside its float model's.
#pragma once

#include "samples/sources/recordings.h"
#include "tasks/decoder.h"
#include "tasks/metrics/comparison.h"

namespace intaglio {

struct EvaluationRequest {
  std::filesystem::path data;
  std::optional<std::filesystem::path> labels;
  std::optional<std::filesystem::path> against;
  HeadOptions head;
  /// Whether to score the classes that the model and the labels share, where each has others too.
  bool takes_common_classes = false;
  /// If set, it takes the place of the head's.
  tasks::Decoder decoder;
  /// Its progress callback serves the evaluation too.
  RecordingOptions recordings;
  int threads = 0;
};

struct Evaluation {
  /// The task's main figure comes first.
  std::vector<tasks::Score> scores;
  size_t samples = 0;
  /// Empty if the float model's findings were the labels.
  std::optional<std::filesystem::path> labels;
};

Evaluation evaluate_file(const Model& model, const EvaluationRequest& request,
                         std::vector<std::string>& notes);

}  // namespace intaglio
