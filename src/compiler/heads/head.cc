#include "compiler/heads/head.h"

#include <nlohmann/json.hpp>

#include "compiler/heads/class_names.h"
#include "program/metadata.h"
#include "support/fail.h"

namespace intaglio::heads {
namespace {

/// In the order of `Layout`.
constexpr auto kLayoutWords = std::to_array<std::string_view>(
    {"ultralytics", "end-to-end", "yolov5", "yolox", "detr", "rt-detr", "classifier", "semantic"});
constexpr std::string_view kPoseWord = "ultralytics-pose";
constexpr int64_t kCocoKeypoints = 17;
constexpr int64_t kMostKeypoints = 4096;

std::optional<Layout> layout_named(std::string_view word) {
  const auto* found = std::ranges::find(kLayoutWords, word);
  if (found == kLayoutWords.end()) return std::nullopt;
  return static_cast<Layout>(found - kLayoutWords.begin());
}

bool has_sane_keypoints(const Head& head) {
  return head.keypoints >= 0 && head.keypoints <= kMostKeypoints &&
         (head.keypoint_columns == 2 || head.keypoint_columns == 3);
}

std::string property_of(const onnx::SourceModel& model, std::string_view key) {
  const auto found = model.metadata.find(key);
  return found == model.metadata.end() ? "" : found->second;
}

std::optional<Layout> layout_in_metadata(const onnx::SourceModel& model) {
  const auto property = [&](std::string_view key) { return lower_case(property_of(model, key)); };
  const auto has = [&](std::string_view key, std::string_view part) {
    return property(key).find(part) != std::string::npos;
  };
  if (property("author") != "ultralytics") {
    // Exports from the YOLOv5 repository have only these two.
    if (property("stride").empty() || property("names").empty() || model.graph.outputs.empty())
      return std::nullopt;
    return model.graph.outputs[0].shape.value_or(Shape()).size() == 2 ? Layout::classifier : Layout::yolov5;
  }
  const std::string task = property("task");
  if (task == "classify") return Layout::classifier;
  if (task == "semantic") return Layout::semantic;
  if (task != "detect" && task != "pose" && task != "segment") return std::nullopt;
  if (has("head", "detr") || has("description", "detr")) return Layout::rt_detr;
  const bool has_chosen =
      property("end2end") == "true" || has("args", "'nms': true") || has("description", "yolov10");
  return has_chosen ? Layout::end_to_end : Layout::ultralytics;
}

}  // namespace

Task Head::task() const {
  if (layout == Layout::classifier) return Task::classification;
  return layout == Layout::semantic ? Task::segmentation : Task::detection;
}

std::string Head::name_of(int64_t number) const {
  const bool is_named = number >= 0 && number < std::ssize(class_names) && !class_names[number].empty();
  return is_named ? class_names[number] : text(number);
}

std::string Head::word() const {
  return std::string(
      layout == Layout::ultralytics && keypoints > 0 ? kPoseWord : kLayoutWords[static_cast<size_t>(layout)]);
}

std::optional<Head> stated_head(const HeadOptions& options, std::optional<Head> known) {
  const std::string word = lower_case(options.name);
  if (word == "none") {
    known.reset();
  } else if (!word.empty() && (!known || known->word() != word)) {
    const std::optional layout = word == kPoseWord ? Layout::ultralytics : layout_named(word);
    if (!layout)
      fail(ErrorKind::invalid_argument, "--head is ", quote(options.name), ". Give one of ", kHeadWords, ".");
    if (known && known->decoded_above) {
      fail(ErrorKind::invalid_argument, "the file already decodes the head ", known->word(),
           ". Leave out --head, or compile again.");
    }
    known = known.value_or(Head());
    known->layout = *layout;
    if (word == kPoseWord && known->keypoints == 0) known->keypoints = kCocoKeypoints;
  }
  if (!known && (options.decodes || !options.class_names.empty())) {
    fail(ErrorKind::invalid_argument, options.decodes ? "--decode" : "--classes",
         " needs to know what the outputs mean. Give --head: ", kHeadWords, ".");
  }
  if (!options.class_names.empty()) known->class_names = options.class_names;
  return known;
}

std::optional<Head> recognise_head(const onnx::SourceModel& model) {
  const std::optional layout = layout_in_metadata(model);
  if (!layout) return std::nullopt;
  Head head{*layout, class_names_in(property_of(model, "names"))};
  const nlohmann::json shape = nlohmann::json::parse(property_of(model, "kpt_shape"), nullptr, false);
  if (shape.is_array() && shape.size() == 2 && shape[0].is_number_integer() && shape[1].is_number_integer())
    std::tie(head.keypoints, head.keypoint_columns) = shape.get<std::pair<int64_t, int64_t>>();
  return has_sane_keypoints(head) ? std::optional(head) : std::nullopt;
}

void name_parts(const Head& head, std::span<OutputError> details) {
  const bool has_objectness = head.layout == Layout::yolov5 || head.layout == Layout::yolox;
  const std::array<std::pair<std::string_view, std::string_view>, 3> meanings = {
      {{", confidences", has_objectness ? ", objectness" : ", class scores"},
       {", other scores", head.keypoints > 0 ? ", keypoints' visibility" : ", class scores"},
       {", other geometry", head.keypoints > 0 ? ", keypoints" : ", mask coefficients"}}};
  for (OutputError& detail : details) {
    for (const auto& [kind, meaning] : meanings) {
      if (const size_t place = detail.name.rfind(kind); place != std::string::npos)
        detail.name.replace(place, kind.size(), meaning);
    }
  }
}

std::string head_text(const Head& head) {
  nlohmann::json json = {{"layout", kLayoutWords[static_cast<size_t>(head.layout)]},
                         {"class_names", head.class_names},
                         {"class_count", head.class_count},
                         {"keypoints", head.keypoints},
                         {"keypoint_columns", head.keypoint_columns}};
  if (head.decoded_above) json["decoded_above"] = *head.decoded_above;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<Head> head_of(const Model& model) {
  if (!model.metadata().contains(kHeadKey)) return std::nullopt;
  try {
    const nlohmann::json json = nlohmann::json::parse(model.metadata().at(kHeadKey));
    // A later release may know more heads, and its file still runs.
    const std::optional layout = layout_named(json.at("layout").get<std::string>());
    if (!layout) return std::nullopt;
    Head head{*layout, json.at("class_names"), json.at("class_count"), json.at("keypoints"),
              json.at("keypoint_columns")};
    if (json.contains("decoded_above")) head.decoded_above = json["decoded_above"].get<float>();
    require(has_sane_keypoints(head) && head.class_count >= 0, "its counts are impossible");
    return head;
  } catch (const std::exception& error) {
    fail(ErrorKind::invalid_model, "the file's head is damaged (", printable(error.what()),
         "). Compile the model again.");
  }
}

}  // namespace intaglio::heads
