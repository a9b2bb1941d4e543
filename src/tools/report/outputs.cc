#include "tools/report/outputs.h"

#include "api/export.h"
#include "compiler/controls.h"
#include "compiler/quantize/control/words.h"
#include "support/file.h"
#include "tools/report/report.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

struct File {
  std::string_view content;
  std::optional<fs::path> path;
  std::string_view flag;
};

std::vector<File> files_of(const OutputPaths& outputs) {
  return {{"output", outputs.model, "-o"},
          {"plan", outputs.plan, "--save-plan"},
          {"statistics", outputs.statistics, "--save-statistics"},
          {"report", outputs.report, "--report"}};
}

/// Throws if the output would replace a file that the compile reads.
void check_spares(const OutputFiles& read, const File& output) {
  if (output.path) read.check(*output.path, text("Give another path with ", output.flag));
}

}  // namespace

std::vector<Export> parse_exports(const ExportWords& words) {
  std::optional<int> level;
  if (!words.optimize_level.empty())
    level = control::parse_choice<int>(words.optimize_level, "the level of optimization",
                                       {"O0", "O1", "O2", "O3"});
  std::vector<Export> exports;
  for (const std::string& word : words.exports) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      fail(ErrorKind::invalid_argument, "--export ", quote(word),
           " needs a format and a path, as in qdq=model_qdq.onnx.");
    const auto format = control::parse_choice<ExportFormat>(word.substr(0, equals), "the export's format",
                                                            {"qdq", "openexplorer", "bin"});
    exports.push_back({format, word.substr(equals + 1), words.split && format != ExportFormat::qdq,
                       words.hb_mapper, level});
  }
  if (words.split && std::ranges::none_of(exports, &Export::split))
    fail(ErrorKind::invalid_argument,
         "only an openexplorer or bin export can be split. Add --export openexplorer=PATH, or leave out "
         "--split.");
  if (!words.hb_mapper.empty() && std::ranges::count(exports, ExportFormat::bin, &Export::format) == 0)
    fail(ErrorKind::invalid_argument, "--hb-mapper is for a .bin. Add --export bin=PATH, or leave it out.");
  if (level && std::ranges::count(exports, ExportFormat::qdq, &Export::format) == std::ssize(exports))
    fail(ErrorKind::invalid_argument,
         "--optimize-level is for the vendor's compiler. Add --export bin=PATH, or leave it out.");
  return exports;
}

void check_outputs(const OutputPaths& outputs, const std::optional<fs::path>& onnx_file,
                   const CompileOptions& options, const std::optional<fs::path>& config) {
  if (options.precision == Precision::float32 && (outputs.plan || outputs.statistics)) fail_without_scales();
  std::vector<File> files = files_of(outputs);
  for (const Export& request : outputs.exports) {
    for (const fs::path& path : check_export(request, options)) files.push_back({"export", path, "--export"});
  }
  OutputFiles read;
  for (const File& input : std::initializer_list<File>{{"model", onnx_file},
                                                       {"config", config},
                                                       {"plan", options.plan},
                                                       {"statistics", options.statistics}}) {
    if (input.path) read.protect(*input.path, input.content);
  }
  std::vector<File> taken;
  for (const File& output : files) {
    if (!output.path) continue;
    check_spares(read, output);
    for (const File& other : taken) {
      if (!is_same_file(*output.path, *other.path)) continue;
      fail(ErrorKind::invalid_argument, "the ", output.content, " would overwrite the ", other.content, " ",
           quote(*other.path), ". Give another path with ", output.flag, ".");
    }
    if (output.content != "export") check_writable(*output.path);
    taken.push_back(output);
  }
  if (outputs.report) check_report_path(*outputs.report);
}

ExportSummary write_outputs(const Compilation& compilation, const OutputPaths& outputs,
                            const ProgressCallback& progress) {
  const Stages& stages = compilation.stages();
  // Check again, since the samples and the model's side files were not known before the compile.
  for (const File& output : files_of(outputs)) check_spares(stages.files, output);
  if (stages.quantized.source != ScaleSource::calibrated && (outputs.plan || outputs.statistics))
    fail_without_scales();
  ExportSummary written;
  for (const Export& request : outputs.exports) {
    const ExportSummary summary = export_model(compilation, request, progress);
    written.files.insert(written.files.end(), summary.files.begin(), summary.files.end());
    written.notes.insert(written.notes.end(), summary.notes.begin(), summary.notes.end());
    written.report += summary.report;
  }
  if (outputs.plan) stages.files.write_named(*outputs.plan, stages.quantized.planned.text, written.notes);
  if (outputs.statistics)
    stages.files.write_named(*outputs.statistics, stages.statistics_file(), written.notes);
  if (outputs.report) Report(compilation, stages.model.path.filename().native()).save(*outputs.report);
  // The model is last, so that a failure never leaves a new one behind.
  if (outputs.model) {
    std::invoke(outputs.is_model_picked ? &OutputFiles::write_picked : &OutputFiles::write_named,
                stages.files, *outputs.model, compilation.model().bytes(), written.notes);
  }
  for (const std::optional<fs::path>& path :
       {outputs.report, outputs.statistics, outputs.plan, outputs.model}) {
    if (path) written.files.insert(written.files.begin(), *path);
  }
  return written;
}

}  // namespace intaglio
