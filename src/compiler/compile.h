// The pipeline's entry for front ends that read the model or the samples themselves.
#pragma once

#include <set>

#include "data/output_files.h"
#include "data/sample_source.h"
#include "intaglio/compiler.hpp"
#include "ir/graph.h"
#include "onnx/source_model.h"

namespace intaglio {

/// Gives null if there are no samples.
using SampleSourceOpener =
    std::function<std::unique_ptr<SampleSource>(const onnx::SourceModel&, CompileSummary& summary)>;

/// Takes the place of calibration and planning. It fills in `record.planned`, and gives the quantized graph.
using Quantizer = std::function<Graph(CompileRecord& record, CompileSummary& summary)>;

/// What a front end may add to the public options.
struct FrontEndOptions {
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

/// Takes all that is needed of the model, which is then freed.
void import_into(CompileRecord& record, onnx::SourceModel model, const std::vector<TensorSpec>& inputs,
                 std::vector<std::string>& notes);

Compilation compile_model(onnx::SourceModel model, const SampleSourceOpener& open, CompileOptions options,
                          FrontEndOptions front_end = {});

}  // namespace intaglio
