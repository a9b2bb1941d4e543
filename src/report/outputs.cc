#include "report/outputs.h"

#include "base/file.h"
#include "compiler/controls.h"
#include "intaglio/report.hpp"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

struct File {
  std::string_view content;
  std::optional<fs::path> path;
  std::string_view flag;
};

/// Neither need exist. A device such as /dev/null may take any number of outputs.
bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const auto resolve = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  return !fs::is_other(a, ignored) &&
         (fs::equivalent(a, b, ignored) || (!resolve(a).empty() && resolve(a) == resolve(b)));
}

}  // namespace

void check_outputs(const OutputPaths& outputs, const std::optional<fs::path>& onnx_file,
                   const CompileOptions& options) {
  if (options.precision == Precision::float32 && (outputs.plan || outputs.statistics)) fail_without_scales();
  std::vector<File> taken = {
      {"model", onnx_file}, {"plan", options.plan}, {"statistics", options.statistics}};
  for (const File& output : {File{"output", outputs.model, "-o"}, File{"plan", outputs.plan, "--save-plan"},
                             File{"statistics", outputs.statistics, "--save-statistics"},
                             File{"report", outputs.report, "--report"}}) {
    if (!output.path) continue;
    for (const File& other : taken) {
      if (!other.path || other.content == output.content || !is_same_file(*output.path, *other.path))
        continue;
      fail(ErrorKind::invalid_argument, "the ", output.content, " would overwrite the ", other.content, " ",
           quote(*other.path), ". Give another path with ", output.flag, ".");
    }
    check_writable(*output.path);
    taken.push_back(output);
  }
  if (outputs.report) Report::check_path(*outputs.report);
}

void write_outputs(const Compilation& compilation, const OutputPaths& outputs, const fs::path& onnx_file) {
  // The model is last, so that a failure never leaves a new one behind.
  if (outputs.plan) compilation.save_plan(*outputs.plan);
  if (outputs.statistics) compilation.save_statistics(*outputs.statistics);
  if (outputs.report) Report(compilation, onnx_file.filename().native()).save(*outputs.report);
  if (outputs.model) compilation.save(*outputs.model);
}

}  // namespace intaglio
