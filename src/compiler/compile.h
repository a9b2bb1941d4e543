// The pipeline's entry for front ends that read the model or the samples themselves.
#pragma once

#include <set>

#include "compiler/stages.h"
#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"
#include "support/output_files.h"

namespace intaglio {

/// Gives null if there are no samples.
using SampleSourceOpener =
    std::function<std::unique_ptr<SampleSource>(const onnx::SourceModel&, CompileSummary& summary)>;

/// Takes the place of calibration and planning.
using Quantizer =
    std::function<Quantized(const Request&, const ImportedModel&, const Samples&, CompileSummary&)>;

/// What a front end may add to the public options.
struct FrontEndOptions {
  TargetChoice target;
  /// It goes into the file.
  std::map<std::string, std::string> metadata;
  Quantizer quantizer;
  /// Nodes of the model, with the meaning of a plan's list. Those without weights are passed over.
  std::set<std::string> int16_weights;
  /// With the files that the front end has read itself.
  OutputFiles files;
  /// Whether the model only serves to judge a file that was compiled from it, and so has passed its checks.
  bool is_reference = false;
};

/// An opener for a compilation that has none.
std::unique_ptr<SampleSource> no_samples(const onnx::SourceModel&, CompileSummary&);

Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          FrontEndOptions front_end = {});

}  // namespace intaglio
