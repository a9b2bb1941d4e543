#include "tools/report/facts.h"

#include <fmt/core.h>

#include "compiler/heads/head.h"
#include "compiler/io_adapters/camera.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/quantize/control/words.h"
#include "frontends/onnx/importer.h"
#include "numerics/framing.h"

namespace intaglio::report {

std::map<std::string, int64_t> multiply_adds_by_precision(const Program& program) {
  std::map<std::string, int64_t> counts;
  for (const Step& step : program.steps) {
    if (step.multiply_adds > 0) counts[step.precision] += step.multiply_adds;
  }
  return counts;
}

int64_t multiply_adds(const Program& program) {
  int64_t total = 0;
  for (const Step& step : program.steps) total += step.multiply_adds;
  return total;
}

std::string precision_text(const Program& program) {
  const auto total = static_cast<double>(multiply_adds(program));
  if (total == 0) return "no multiply-adds, so all of it runs in float";
  const auto share = [&](const auto& entry) {
    return fmt::format("{:.3g}% {}", 100 * static_cast<double>(entry.second) / total, printable(entry.first));
  };
  const bool large = total >= 1e8;
  return fmt::format("{:.3g} {} multiply-adds: {}", total / (large ? 1e9 : 1e6), large ? "G" : "M",
                     join(multiply_adds_by_precision(program), ", ", share));
}

std::map<std::string, int64_t> operator_counts(const onnx::SourceModel& model) {
  std::map<std::string, int64_t> counts;
  for (const onnx::SourceNode& node : model.graph.nodes) ++counts[onnx::qualified_name(node)];
  return counts;
}

bool is_supported(const std::string& operator_name) { return onnx::importers().contains(operator_name); }

std::string format_text(const Camera& camera) {
  return text(io_adapters::name_of(camera.format), camera.is_video_range ? ":video" : "",
              camera.has_channels_first ? ":nchw" : "");
}

static std::string preprocessing_text(const Preprocessing& preprocessing) {
  const auto& [mean, deviation, color, resize] = preprocessing;
  return text(control::word_for(resize), ", ", control::word_for(color), ", mean ", join(mean, ","), ", std ",
              join(deviation, ","));
}

std::string head_line(const Model& model) {
  const std::optional head = heads::head_of(model);
  if (!head) return "";
  const int64_t classes = head->class_count;
  return text("Head: ", head->word(),
              classes > 0 ? text(", ", classes, classes == 1 ? " class" : " classes") : "",
              head->class_names.empty() ? " with no names" : "",
              head->keypoints > 0 ? text(", ", counted(head->keypoints, "keypoint")) : "",
              head->decoded_above ? ", decoded in the file" : "", '\n');
}

std::string pixels_text(const Model& model, std::string_view remark) {
  const io_adapters::Adapter adapter = io_adapters::adapter_of(model);
  std::string lines;
  for (const auto& [name, camera] : adapter.cameras)
    lines += text("Input ", quote(name), " takes ", format_text(camera), ": ",
                  preprocessing_text(*camera.preprocessing), remark, '\n');
  if (!lines.empty() || std::ranges::none_of(adapter.inputs, is_one_image)) return lines;
  return io_adapters::takes_photographs(model)
             ? text("Photographs: ", preprocessing_text(model.preprocessing()), remark, '\n')
             : "Photographs: none, as no --mean or --std was given\n";
}

}  // namespace intaglio::report
