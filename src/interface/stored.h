// What a file's metadata says of how it was made.
#pragma once

#include "intaglio/runtime.hpp"
#include "interface/adapter.h"

namespace intaglio::interface {

/// JSON. It is there only if the model's inputs or outputs are not the ONNX model's.
inline constexpr const char* kAdapterKey = "interface";
inline constexpr const char* kMarchKey = "march";
/// JSON: the lists and objects that the outputs come in, with each output's name in its place.
inline constexpr const char* kOutputStructureKey = "output_structure";
/// It is there if nothing stated a mean or a deviation, so that the stored ones mean nothing.
inline constexpr const char* kNoPreprocessingKey = "no_preprocessing";
/// In dB, if the compilation had one.
inline constexpr const char* kTargetKey = "target_db";
/// JSON: by the name of an output, the input that it fed in calibration.
inline constexpr const char* kFeedbackKey = "feedback";
/// The OpenExplorer config that it was built from.
inline constexpr const char* kConfigKey = "config";
/// That config's settings for the vendor's compiler, as lines of YAML for an export.
inline constexpr const char* kCompilerSettingsKey = "compiler_parameters";

std::string adapter_text(const Adapter& adapter);

/// One that changes nothing, if the file has none.
Adapter adapter_of(const Model& model);

/// A warning for whoever would use the outputs of a file that is good for timing only, or else nothing.
std::vector<std::string> timing_warning(const Model& model);

/// Throws for such a file.
void expect_meaningful_outputs(const Model& model);

inline bool has_stated_preprocessing(const Model& model) {
  return !model.metadata().contains(kNoPreprocessingKey);
}
/// Whether it knows how to make any input from a photograph.
bool takes_photographs(const Model& model);

std::optional<double> target_of(const Model& model);

std::string feedback_text(const std::map<std::string, std::string>& feedback);
std::map<std::string, std::string> feedback_of(const Model& model);

}  // namespace intaglio::interface
