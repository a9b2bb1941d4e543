// Where the compiler learns how pixels become a model's input. It never guesses.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"

namespace intaglio {

/// Who stated the mean and the deviation.
enum class PreprocessingSource : uint8_t { none, user, metadata, statistics };

/// Fills in what the options do not state: from `saved`, which statistics were gathered with, or else from
/// the model's metadata. Throws if they contradict `saved`, or if a camera's bytes would have no meaning.
PreprocessingSource settle_preprocessing(const onnx::SourceModel& model,
                                         const std::optional<Preprocessing>& saved, CompileOptions& options);

/// "--mean 0 --std 255 --color rgb --resize stretch".
std::string flags_of(const Preprocessing& preprocessing);

}  // namespace intaglio
