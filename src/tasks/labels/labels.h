// Reads labels as people keep them. docs/tasks.md describes the formats.
#pragma once

#include <functional>

#include "samples/sources/folder_listing.h"
#include "tasks/metrics/metric.h"

namespace intaglio::tasks {

struct LabelRequest {
  /// A file for each sample.
  const Paths& samples;
  const heads::Head& head;
  std::vector<std::string>& notes;
  /// Whether the user has said that the classes which only one side has are different ones.
  bool takes_common_classes = false;
  bool wants_masks = false;
};

/// Classes have the model's numbers, and places are in the photograph's pixels.
struct Labels {
  /// The samples that have labels, in order.
  std::vector<size_t> samples;
  /// Throws if the labels are for a photograph of another size.
  std::function<Findings(size_t sample, Extent photograph)> read;
  /// Whether each object has the head's keypoints.
  bool has_keypoints = false;
  /// Whether masks were wanted, and each object has one.
  bool has_masks = false;
  /// Whether the classes were matched by their order or their numbers, for lack of names.
  bool guesses_classes = false;
  /// What was read, for the summary.
  std::filesystem::path origin;
};

Labels read_labels(const std::filesystem::path& path, const LabelRequest& request);

/// Looks where the samples' own paths suggest: for YOLO's text files, or a folder for each class.
std::optional<Labels> find_labels(const LabelRequest& request);

}  // namespace intaglio::tasks
