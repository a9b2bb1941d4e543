#include "compiler/heads/head.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/quantize/control/words.h"
#include "program/program.h"
#include "runtime/executable.h"
#include "tools/report/facts.h"
#include "tools/report/info.h"
#include "tools/report/json.h"

namespace intaglio::report {
namespace {

/// Writes each float in its shortest form: 123.675, and not the double 123.67500305175781.
Json numbers(const std::vector<float>& values) {
  return array_of(values, [](float value) { return Json::parse(number_text(value)); });
}

Json spec_json(const TensorSpec& spec) {
  Json json = {{"name", spec.name},
               {"dtype", name_of(spec.dtype)},
               {"shape", spec.shape},
               {"bounded_axes", spec.bounded_axes},
               {"annotation", spec.annotation}};
  if (!spec.multiples.empty()) json["multiples"] = spec.multiples;
  if (spec.step != 0) json.update({{"step", spec.step}, {"zero_point", spec.zero_point}});
  return json;
}

Json value_json(const onnx::SourceValue& value) {
  const auto size_json = [](int64_t size) { return size < 0 ? Json() : Json(size); };
  return {{"name", value.name},
          {"dtype", value.dtype ? Json(name_of(*value.dtype)) : Json()},
          {"shape", value.shape ? array_of(*value.shape, size_json) : Json()}};
}

/// Returns null if the metadata lacks the key, or if its value is not JSON of a sane depth.
Json metadata_json(const Model& model, const char* key) {
  constexpr int kDeepest = 100;
  const auto found = model.metadata().find(key);
  if (found == model.metadata().end()) return nullptr;
  bool is_too_deep = false;
  const auto keep = [&](int depth, auto /*event*/, Json& /*value*/) {
    return !(is_too_deep |= depth > kDeepest);
  };
  Json structure = Json::parse(found->second, keep, false);
  return structure.is_discarded() || is_too_deep ? Json() : std::move(structure);
}

Json head_json(const Model& model) {
  const std::optional head = heads::head_of(model);
  if (!head) return nullptr;
  return {{"name", head->word()},
          {"classes", head->class_names},
          {"keypoints", head->keypoints},
          {"decodes", head->decoded_above.has_value()}};
}

/// Returns null if the model takes no photographs.
Json preprocessing_json(const Model& model) {
  if (!io_adapters::takes_photographs(model)) return nullptr;
  const auto& [mean, deviation, color, resize] = model.preprocessing();
  return {{"mean", numbers(mean)},
          {"std", numbers(deviation)},
          {"color", control::word_for(color)},
          {"resize", control::word_for(resize)}};
}

}  // namespace

std::string info_json(const Model& model) {
  const Program& program = model.executable().program();
  Json formats = Json::object();
  for (const auto& [name, camera] : io_adapters::adapter_of(model).cameras)
    formats[name] = format_text(camera);
  return dump({
      {"format", "itg"},
      {"format_version", model.executable().container().version},
      {"file_bytes", model.executable().file().size()},
      {"arena_bytes", program.arena_bytes},
      {"live_bytes", model.metadata().contains("live_bytes")
                         ? Json(std::strtoll(model.metadata().at("live_bytes").c_str(), nullptr, 10))
                         : Json()},
      {"inputs", array_of(program.inputs, spec_json)},
      {"outputs", array_of(program.outputs, spec_json)},
      {"output_structure", metadata_json(model, kOutputStructureKey)},
      {"head", head_json(model)},
      {"onnx", metadata_json(model, kOnnxMetadataKey)},
      {"preprocessing", preprocessing_json(model)},
      {"input_formats", formats},
      {"march",
       model.metadata().contains(kTargetNameKey) ? Json(model.metadata().at(kTargetNameKey)) : Json()},
      {"timing_only", model.metadata().contains(kTimingOnlyKey)},
      {"multiply_adds", multiply_adds_by_precision(program)},
      {"steps", array_of(program.steps, step_json)},
  });
}

std::string info_json(const onnx::SourceModel& model) {
  const auto counts = operator_counts(model);
  Json unsupported = Json::array();
  for (const auto& [name, count] : counts) {
    if (!is_supported(name)) unsupported.push_back(name);
  }
  return dump({
      {"format", "onnx"},
      {"producer", model.producer},
      {"opsets", model.opsets},
      {"inputs", array_of(model.graph.inputs, value_json)},
      {"outputs", array_of(model.graph.outputs, value_json)},
      {"operators", counts},
      {"unsupported_operators", unsupported},
  });
}

}  // namespace intaglio::report
