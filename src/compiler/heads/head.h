// What a model's outputs mean. docs/tasks.md lists the heads, with their outputs.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"

namespace intaglio::heads {

enum class Layout : uint8_t { ultralytics, end_to_end, yolov5, yolox, detr, rt_detr, classifier, semantic };
enum class Task : uint8_t { detection, classification, segmentation };

struct Head {
  Layout layout = Layout::ultralytics;
  /// Empty if nobody has named the classes.
  std::vector<std::string> class_names;
  /// It is 0 where the outputs do not show it.
  int64_t class_count = 0;
  int64_t keypoints = 0;
  /// A keypoint is x and y, and with a third column how surely it is visible.
  int64_t keypoint_columns = 3;
  /// Set if the file holds the decoding, which keeps the detections above this score.
  std::optional<float> decoded_above;

  [[nodiscard]] Task task() const;
  /// The class's name, or else its number.
  [[nodiscard]] std::string name_of(int64_t number) const;
  /// The value of `--head` that means this one.
  [[nodiscard]] std::string word() const;
};

inline constexpr const char* kHeadWords =
    "ultralytics|ultralytics-pose|end-to-end|yolov5|yolox|detr|rt-detr|classifier|semantic|none";

/// What the options state, completed from the head that was `known` before. Throws for an unknown word.
std::optional<Head> stated_head(const HeadOptions& options, std::optional<Head> known);

/// Empty unless the model's metadata tells.
std::optional<Head> recognise_head(const onnx::SourceModel& model);

/// Calls the judge's parts of a detector's table by what they hold in this head.
void name_parts(const Head& head, std::span<OutputError> details);

std::string head_text(const Head& head);
/// The head that the file remembers.
std::optional<Head> head_of(const Model& model);

}  // namespace intaglio::heads
