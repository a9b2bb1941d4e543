#include "compiler/io_adapters/stored.h"

#include <nlohmann/json.hpp>

#include "compiler/io_adapters/camera.h"
#include "program/program.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio {

// nlohmann::json finds these functions by argument-dependent lookup.
static void to_json(nlohmann::json& json, DType dtype) { json = name_of(dtype); }
static void from_json(const nlohmann::json& json, DType& dtype) {
  const std::optional found = dtype_named(json.get<std::string>());
  require(found.has_value(), "an unknown type");
  dtype = *found;
}
NLOHMANN_JSON_SERIALIZE_ENUM(ColorOrder,
                             {{ColorOrder::rgb, "rgb"}, {ColorOrder::bgr, "bgr"}, {ColorOrder::yuv, "yuv"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ResizeMode, {{ResizeMode::stretch, "stretch"},
                                          {ResizeMode::letterbox, "letterbox"},
                                          {ResizeMode::centred_letterbox, "centred-letterbox"},
                                          {ResizeMode::crop, "crop"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Preprocessing, mean, std, color, resize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorSpec, name, dtype, shape, bounded_axes)

static void to_json(nlohmann::json& json, const Camera& camera) {
  json = {{"input", camera.input},
          {"format", io_adapters::name_of(camera.format)},
          {"is_video_range", camera.is_video_range},
          {"has_channels_first", camera.has_channels_first},
          {"preprocessing", *camera.preprocessing}};
}
static void from_json(const nlohmann::json& json, Camera& camera) {
  const auto* format = std::ranges::find(io_adapters::kPixelFormats, json.at("format").get<std::string>());
  require(format != io_adapters::kPixelFormats.end(), "an unknown pixel format");
  camera = {json.at("input"), static_cast<PixelFormat>(format - io_adapters::kPixelFormats.begin()),
            json.at("is_video_range"), json.at("has_channels_first"),
            json.at("preprocessing").get<Preprocessing>()};
}

namespace io_adapters {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemovedNode, name, op_type, dtype, shape, result_dtype, result_shape,
                                   order)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Adapter, inputs, cameras, batch, separate_inputs, output_nodes,
                                   removed_at_inputs, removed_at_outputs, coded_inputs, coded_outputs)

namespace {

std::string json_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Parses the JSON under a key of the metadata. The result is empty if the file has no such key.
template <class Result, class Stored = Result>
Result stored_json(const Model& model, const char* key) {
  if (!model.metadata().contains(key)) return {};
  try {
    return nlohmann::json::parse(model.metadata().at(key)).get<Stored>();
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorKind::invalid_model, "the file's ", key, " is damaged (", printable(error.what()),
         "). Compile the model again.");
  }
}

}  // namespace

std::string adapter_text(const Adapter& adapter) { return json_text(adapter); }

Adapter adapter_of(const Model& model) {
  const auto stored = model.metadata().find(kAdapterKey);
  if (stored == model.metadata().end()) return {.inputs = model.inputs()};
  try {
    auto adapter = nlohmann::json::parse(stored->second).get<Adapter>();
    for (TensorSpec& input : adapter.inputs) {
      const auto outer = std::ranges::find(model.inputs(), input.name, &TensorSpec::name);
      if (outer != model.inputs().end() && outer->shape == input.shape) input.multiples = outer->multiples;
      element_count(input.shape);
      require(std::ranges::all_of(input.bounded_axes,
                                  [&](int64_t axis) { return axis >= 0 && axis < std::ssize(input.shape); }),
              "an input has no such axis");
      if (adapter.cameras.contains(input.name)) check_camera(adapter.cameras.at(input.name), input);
    }
    require(adapter.batch >= 1 && adapter.batch <= kLargestBatch, "a batch of ", adapter.batch);
    return adapter;
  } catch (const std::exception& error) {
    fail(ErrorKind::invalid_model, "the file's description of its inputs is damaged (",
         printable(error.what()), "). Compile the model again.");
  }
}

std::vector<std::string> timing_warning(const Model& model) {
  const auto found = model.metadata().find(kTimingOnlyKey);
  if (found == model.metadata().end()) return {};
  return {text("this model is good for timing only, as ", printable(found->second),
               ". It gives NaN in place of results")};
}

void expect_meaningful_outputs(const Model& model) {
  for (const std::string& warning : timing_warning(model))
    fail(ErrorKind::invalid_argument, warning,
         ". Time it with `intaglio bench`, or build it with real samples.");
}

bool takes_photographs(const Model& model) {
  const Adapter adapter = adapter_of(model);
  return has_stated_preprocessing(model) || !adapter.cameras.empty() ||
         std::ranges::count(adapter.inputs, DType::u8, &TensorSpec::dtype) > 0;
}

std::string onnx_metadata_text(const onnx::SourceModel& model) {
  nlohmann::json json = model.description;
  json["custom_metadata_map"] =
      std::map<std::string, std::string>(model.metadata.begin(), model.metadata.end());
  return json_text(json);
}

std::optional<double> target_of(const Model& model) {
  return stored_json<std::optional<double>, double>(model, kTargetDecibelsKey);
}

std::string feedback_text(const std::map<std::string, std::string>& feedback) { return json_text(feedback); }

std::map<std::string, std::string> feedback_of(const Model& model) {
  return stored_json<std::map<std::string, std::string>>(model, kFeedbackKey);
}

}  // namespace io_adapters
}  // namespace intaglio
