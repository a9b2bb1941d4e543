// The pipeline's entry for front ends that read the model or the samples themselves.
#pragma once

#include <set>

#include "compiler/stages.h"
#include "frontends/onnx/source_model.h"
#include "intaglio/compiler.hpp"
#include "samples/sources/sample_source.h"
#include "support/output_files.h"

namespace intaglio {

/// Opens the calibration samples, or returns null if there are none.
using SampleSourceOpener =
    std::function<std::unique_ptr<SampleSource>(const onnx::SourceModel&, CompileSummary& summary)>;

/// Takes the place of calibration and planning.
using Quantizer =
    std::function<Quantized(const Request&, const ImportedModel&, const Samples&, CompileSummary&)>;

/// What a front end may add to the public options.
struct FrontEndOptions {
  TargetChoice target;
  /// Entries for the compiled file's metadata.
  std::map<std::string, std::string> metadata;
  Quantizer quantizer;
  /// The nodes that get int16 weights, as in a plan's `int16_weights`. Nodes without weights are ignored.
  std::set<std::string> int16_weights;
  /// Protects the files that the front end has read itself from being overwritten.
  OutputFiles files;
  /// Whether the model only serves to judge a file that was compiled from it, and so has passed its checks.
  bool is_reference = false;
};

/// The `SampleSourceOpener` of a compilation without samples.
std::unique_ptr<SampleSource> no_samples(const onnx::SourceModel&, CompileSummary&);

Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          FrontEndOptions front_end = {});

}  // namespace intaglio
