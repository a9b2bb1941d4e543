#include "api/export.h"

#include "compiler/io_adapters/stored.h"
#include "exports/onnx/graphs.h"
#include "exports/onnx/to_onnx.h"
#include "program/program.h"
#include "support/file.h"
#include "support/float_mode.h"
#include "vendors/horizon/bin/bin_export.h"
#include "vendors/horizon/export/openexplorer_export.h"

namespace intaglio {

std::vector<std::filesystem::path> check_export(const Export& request, const CompileOptions& options) {
  if (request.path.empty())
    fail(ErrorKind::invalid_argument, "the export has no path. Write it as in qdq=model_qdq.onnx.");
  const std::filesystem::path onnx_file = exports::onnx_path_of(request);
  if (request.format == ExportFormat::qdq) {
    if (options.precision == Precision::float32)
      fail(ErrorKind::invalid_argument,
           "a float model has no scales to export as qdq. Choose another precision.");
    if (request.split)
      fail(ErrorKind::invalid_argument,
           "only an openexplorer or bin export can be split. Add one, or leave out --split.");
    check_writable(onnx_file);
    return {onnx_file};
  }
  if (!options.target && !options.plan)
    fail(ErrorKind::invalid_argument,
         "an openexplorer or bin export is for one chip. Compile with --march, such as bayes-e or nash-m.");
  if (request.optimize_level && (*request.optimize_level < 0 || *request.optimize_level > 3))
    fail(ErrorKind::invalid_argument, "the level of optimization is ", *request.optimize_level,
         ". Give 0 to 3.");
  if (request.format == ExportFormat::bin) {
    if (options.precision == Precision::float32)
      fail(ErrorKind::invalid_argument, "a BPU runs no float model. Choose another precision.");
    horizon::check_bin_export(request, options.target ? options.target->march : "");
    check_writable(request.path);
  }
  if (is_there(onnx_file.parent_path())) check_writable(onnx_file);
  if (request.split) return {};
  std::vector paths = {onnx_file, std::filesystem::path(onnx_file).replace_extension(".yaml")};
  if (request.format == ExportFormat::bin) paths.push_back(request.path);
  return paths;
}

ExportSummary export_model(const Compilation& compilation, const Export& request,
                           const ProgressCallback& progress) {
  const Stages& stages = compilation.stages();
  CompileOptions options = stages.request.options;
  options.plan.reset();
  if (!stages.request.target.name.empty()) options.target = {stages.request.target.name};
  for (const std::filesystem::path& path : check_export(request, options))
    stages.files.check(path, "Give the export another path");
  if (stages.quantized.source == ScaleSource::imported)
    fail(ErrorKind::unsupported,
         "the model came with its scales, so there is nothing new to export. Use that file, or compile the "
         "float model.");
  const IeeeMode mode;
  if (request.format == ExportFormat::openexplorer)
    return exports::export_for_openexplorer(compilation, request, progress).summary;
  if (request.format == ExportFormat::bin) return horizon::export_bin(compilation, request, progress);
  ExportSummary summary{.files = {request.path}};
  const Graph graph = exports::qdq_graph(stages, progress, summary.notes);
  onnx::SourceModel model = exports::to_onnx(graph, {.writes_marks = true}).model;
  for (const std::string& warning : io_adapters::timing_warning(compilation.model())) {
    model.metadata[onnx::kTimingOnlyProperty] = compilation.model().metadata().at(kTimingOnlyKey);
    summary.notes.push_back("the export is like the file: " + warning);
  }
  stages.files.write_named(request.path, onnx::serialize_model(model), summary.notes);
  return summary;
}

}  // namespace intaglio
