#include "openexplorer/onnx_runner.h"

#include "compiler/timing_only.h"

namespace intaglio::openexplorer {

Compilation run_as_it_is(onnx::SourceModel model, CompileOptions options) {
  const bool rounds = std::ranges::count(model.graph.nodes, "QuantizeLinear", &onnx::SourceNode::op_type) > 0;
  options.precision = rounds ? Precision::automatic : Precision::float32;
  assume_batch_of_one(model, options);
  return compile_model(std::move(model), [](const auto&, auto&) { return nullptr; }, std::move(options));
}

}  // namespace intaglio::openexplorer
