// The pipeline's entry for front ends that read the model or the samples themselves.
#pragma once

#include "data/sample_source.h"
#include "intaglio/compiler.hpp"
#include "onnx/source_model.h"

namespace intaglio {

/// Gives null if there are no samples.
using SampleSourceOpener =
    std::function<std::unique_ptr<SampleSource>(const onnx::SourceModel&, CompileSummary& summary)>;

/// `metadata` goes into the file.
Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          std::map<std::string, std::string> metadata = {});

}  // namespace intaglio
