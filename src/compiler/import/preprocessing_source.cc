#include "compiler/import/preprocessing_source.h"

#include "compiler/quantize/control/words.h"
#include "samples/preprocess.h"

namespace intaglio {
namespace {

bool has_byte_input(const onnx::SourceModel& model) {
  return std::ranges::count(model.graph.inputs, DType::u8, &onnx::SourceValue::dtype) > 0;
}

bool has_oblong_input(const onnx::SourceModel& model, const CompileOptions& options) {
  return std::ranges::any_of(model.graph.inputs, [&](const onnx::SourceValue& input) {
    const auto given = options.input_shapes.find(input.name);
    const Shape shape =
        given != options.input_shapes.end() ? given->second.shape : input.shape.value_or(Shape());
    return shape.size() == 4 && shape[2] > 0 && shape[3] > 0 && shape[2] != shape[3];
  });
}

bool gives_only_class_scores(const onnx::SourceModel& model) {
  return std::ranges::all_of(model.graph.outputs, [](const onnx::SourceValue& output) {
    return output.shape && output.shape->size() <= 2;
  });
}

/// Ultralytics names itself in its exports' metadata. Exports from its YOLOv5 repository have only a stride
/// and class names, and a classifier from there takes a mean and a deviation that it does not state.
std::optional<Preprocessing> from_metadata(const onnx::SourceModel& model, const CompileOptions& options) {
  const auto property = [&](std::string_view key) {
    const auto found = model.metadata.find(key);
    return found == model.metadata.end() ? "" : lower_case(found->second);
  };
  const bool is_yolov5 =
      !property("stride").empty() && !property("names").empty() && !gives_only_class_scores(model);
  if (property("author") != "ultralytics" && !is_yolov5) return std::nullopt;
  Preprocessing preprocessing{.std = {has_byte_input(model) ? 1.0F : 255.0F},
                              .resize = ResizeMode::centred_letterbox};
  // Ultralytics stretches photographs for RT-DETR, and for a classifier unless its input is square.
  if (property("head") == "rtdetrdecoder" || property("description").find("detr") != std::string::npos)
    preprocessing.resize = ResizeMode::stretch;
  if (property("task") == "classify")
    preprocessing.resize = has_oblong_input(model, options) ? ResizeMode::stretch : ResizeMode::crop;
  return preprocessing;
}

/// Takes the fields that the options state, and the rest from `known`.
Preprocessing completed(const CompileOptions& options, Preprocessing known) {
  const auto take = [&]<class Field>(Field Preprocessing::* field, bool is_marked) {
    if (is_marked || options.preprocessing.*field != Preprocessing().*field)
      known.*field = options.preprocessing.*field;
  };
  take(&Preprocessing::mean, options.stated.mean);
  take(&Preprocessing::std, options.stated.std);
  take(&Preprocessing::color, options.stated.color);
  take(&Preprocessing::resize, options.stated.resize);
  return known;
}

void check_cameras(const onnx::SourceModel& model, const CompileOptions& options) {
  for (const Camera& camera : options.interface.cameras) {
    for (const onnx::SourceValue& input : model.graph.inputs) {
      const bool is_meant =
          camera.input == input.name || (camera.input.empty() && model.graph.inputs.size() == 1);
      if (is_meant && !camera.preprocessing && input.dtype != DType::u8)
        with_context("--input-format", [&] { refuse_pixels(input.name); });
    }
  }
}

}  // namespace

PreprocessingSource settle_preprocessing(const onnx::SourceModel& model,
                                         const std::optional<Preprocessing>& saved, CompileOptions& options) {
  const bool is_stated = options.stated.mean || options.stated.std ||
                         options.preprocessing.mean != Preprocessing().mean ||
                         options.preprocessing.std != Preprocessing().std;
  const std::optional known = saved ? saved : from_metadata(model, options);
  if (known) options.preprocessing = completed(options, *known);
  if (saved && options.preprocessing != *saved) {
    fail(ErrorKind::invalid_argument, "the statistics were gathered with ", flags_of(*saved), ", not with ",
         flags_of(options.preprocessing), ". Leave those flags out, or calibrate again.");
  }
  if (is_stated) return PreprocessingSource::user;
  if (known) return saved ? PreprocessingSource::statistics : PreprocessingSource::metadata;
  if (!options.timing_only) check_cameras(model, options);
  return PreprocessingSource::none;
}

std::string flags_of(const Preprocessing& preprocessing) {
  const auto& [mean, deviation, color, resize] = preprocessing;
  return text("--mean ", join(mean, ","), " --std ", join(deviation, ","), " --color ",
              control::word_for(color), " --resize ", control::word_for(resize));
}

}  // namespace intaglio
