#include "report/outputs.h"

#include "base/file.h"
#include "compiler/controls.h"
#include "control/words.h"
#include "exports/export.h"
#include "interface/stored.h"
#include "report/report.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

struct File {
  std::string_view content;
  std::optional<fs::path> path;
  std::string_view flag;
};

bool holds_calibrated_model(const fs::path& path) {
  try {
    // Reading a pipe would wait for a writer.
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && interface::timing_warning(Model::load(path)).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Export> parse_exports(std::span<const std::string> words, bool split) {
  std::vector<Export> exports;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      fail(ErrorKind::invalid_argument, "--export ", quote(word),
           " needs a format and a path, as in qdq=model_qdq.onnx.");
    const auto format = control::parse_choice<ExportFormat>(word.substr(0, equals), "the export's format",
                                                            {"qdq", "openexplorer"});
    exports.push_back({format, word.substr(equals + 1), split && format == ExportFormat::openexplorer});
  }
  if (split && std::ranges::none_of(exports, &Export::split))
    fail(ErrorKind::invalid_argument,
         "only an openexplorer export can be split. Add --export openexplorer=PATH, or leave out --split.");
  return exports;
}

void check_outputs(const OutputPaths& outputs, const std::optional<fs::path>& onnx_file,
                   const CompileOptions& options, const std::optional<fs::path>& config) {
  if (options.precision == Precision::float32 && (outputs.plan || outputs.statistics)) fail_without_scales();
  std::vector<File> files = {{"output", outputs.model, "-o"},
                             {"plan", outputs.plan, "--save-plan"},
                             {"statistics", outputs.statistics, "--save-statistics"},
                             {"report", outputs.report, "--report"}};
  for (const Export& request : outputs.exports) {
    for (const fs::path& path : check_export(request, options)) files.push_back({"export", path, "--export"});
  }
  std::vector<File> taken = {
      {"model", onnx_file}, {"config", config}, {"plan", options.plan}, {"statistics", options.statistics}};
  for (const File& output : files) {
    if (!output.path) continue;
    for (const File& other : taken) {
      const bool may_replace = other.content == output.content && other.flag.empty();
      if (!other.path || may_replace || !is_same_file(*output.path, *other.path)) continue;
      fail(ErrorKind::invalid_argument, "the ", output.content, " would overwrite the ", other.content, " ",
           quote(*other.path), ". Give another path with ", output.flag, ".");
    }
    if (output.content != "export") check_writable(*output.path);
    taken.push_back(output);
  }
  if (outputs.report) check_report_path(*outputs.report);
}

void keep_calibrated_model(const Compilation& compilation, const fs::path& path,
                           std::vector<std::string>& notes) {
  if (!compilation.record().options.timing_only || !holds_calibrated_model(path)) return;
  if (const std::optional note = keep_earlier(path))
    notes.push_back("a build for timing takes the place of a calibrated one, so " + *note);
}

ExportSummary write_outputs(const Compilation& compilation, const OutputPaths& outputs,
                            const ProgressCallback& progress) {
  // The model is last, so that a failure never leaves a new one behind.
  if (outputs.plan) compilation.save_plan(*outputs.plan);
  if (outputs.statistics) compilation.save_statistics(*outputs.statistics);
  ExportSummary written;
  for (const Export& request : outputs.exports) {
    const ExportSummary summary = export_model(compilation, request, progress);
    written.files.insert(written.files.end(), summary.files.begin(), summary.files.end());
    written.notes.insert(written.notes.end(), summary.notes.begin(), summary.notes.end());
  }
  if (outputs.report)
    Report(compilation, compilation.record().model_path.filename().native()).save(*outputs.report);
  if (outputs.model) {
    keep_calibrated_model(compilation, *outputs.model, written.notes);
    compilation.save(*outputs.model);
  }
  for (const std::optional<fs::path>& path :
       {outputs.report, outputs.statistics, outputs.plan, outputs.model}) {
    if (path) written.files.insert(written.files.begin(), *path);
  }
  return written;
}

}  // namespace intaglio
