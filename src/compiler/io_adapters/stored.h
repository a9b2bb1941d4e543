// What a file's metadata says of how it was made.
#pragma once

#include "compiler/io_adapters/adapter.h"
#include "intaglio/runtime.hpp"
#include "program/metadata.h"

namespace intaglio::io_adapters {

std::string adapter_text(const Adapter& adapter);

/// The file's adapter, or one that changes nothing if the file has none.
Adapter adapter_of(const Model& model);

/// A warning for whoever would use the outputs of a file that is good for timing only, or else nothing.
std::vector<std::string> timing_warning(const Model& model);

/// Throws for a file that is good for timing only.
void expect_meaningful_outputs(const Model& model);

inline bool has_stated_preprocessing(const Model& model) {
  return !model.metadata().contains(kNoPreprocessingKey);
}
/// Whether the file says how to make some input from a photograph.
bool takes_photographs(const Model& model);

/// The value of `kOnnxMetadataKey`.
std::string onnx_metadata_text(const onnx::SourceModel& model);

std::optional<double> target_of(const Model& model);

std::string feedback_text(const std::map<std::string, std::string>& feedback);
std::map<std::string, std::string> feedback_of(const Model& model);

}  // namespace intaglio::io_adapters
