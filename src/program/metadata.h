// The keys of a program's metadata. docs/format.md lists them.
#pragma once

namespace intaglio {

/// The adapter, as JSON. It is present only if the model's inputs or outputs differ from the ONNX model's.
inline constexpr const char* kAdapterKey = "interface";
/// `FrameFormats`. It is present wherever the adapter is, except in the files of the first release.
inline constexpr const char* kFrameFormatsKey = "frames";
/// JSON: what the outputs mean, and the names of the classes.
inline constexpr const char* kHeadKey = "head";
/// JSON: what the ONNX model says of itself.
inline constexpr const char* kOnnxMetadataKey = "onnx";
/// The chip that the model was planned for. Plans use the same key.
inline constexpr const char* kTargetNameKey = "march";
/// JSON: the lists and objects that the outputs come in, with each output's name in its place.
inline constexpr const char* kOutputStructureKey = "output_structure";
/// Present if nothing stated a mean or a standard deviation, so that the stored ones are placeholders.
inline constexpr const char* kNoPreprocessingKey = "no_preprocessing";
/// The target SQNR in dB, if the compilation had one.
inline constexpr const char* kTargetDecibelsKey = "target_db";
/// JSON that maps the name of an output to the input that it fed during calibration.
inline constexpr const char* kFeedbackKey = "feedback";
/// The OpenExplorer config that the model was built from.
inline constexpr const char* kConfigKey = "config";
/// That config's settings for the vendor's compiler, as lines of YAML for an export.
inline constexpr const char* kCompilerSettingsKey = "compiler_parameters";

/// The file was built without real samples, as the value explains. A run does all its work, and gives NaN.
inline constexpr const char* kTimingOnlyKey = "timing_only";

}  // namespace intaglio
