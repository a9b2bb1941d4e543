#include "compiler/outputs.h"

#include "base/file.h"
#include "compiler/record.h"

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

[[noreturn]] void fail_without_scales() {
  fail(ErrorKind::invalid_argument,
       "there is no plan and there are no statistics to save, as Intaglio chooses no scales with --precision "
       "float or for a model that is already quantized. Leave out --save-plan and --save-statistics.");
}

}  // namespace

void check_outputs(const OutputPaths& outputs, const std::optional<fs::path>& onnx_file,
                   const CompileOptions& options) {
  if (options.precision == Precision::float32 && (outputs.plan || outputs.statistics)) fail_without_scales();
  std::vector<File> taken = {
      {"model", onnx_file}, {"plan", options.plan}, {"statistics", options.statistics}};
  for (const File& output : {File{"output", outputs.model, "-o"}, File{"plan", outputs.plan, "--save-plan"},
                             File{"statistics", outputs.statistics, "--save-statistics"}}) {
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
}

void write_outputs(const Compilation& compilation, const OutputPaths& outputs) {
  // The model is last, so that a failure never leaves a new one behind.
  if (outputs.plan) compilation.save_plan(*outputs.plan);
  if (outputs.statistics) compilation.save_statistics(*outputs.statistics);
  if (outputs.model) compilation.save(*outputs.model);
}

void Compilation::save_plan(const fs::path& path) const {
  if (record_->plan_text.empty()) fail_without_scales();
  write_file_atomically(path, std::as_bytes(std::span(record_->plan_text)));
}

void Compilation::save_statistics(const fs::path& path) const {
  if (record_->statistics_file.empty()) fail_without_scales();
  write_file_atomically(path, record_->statistics_file);
}

}  // namespace intaglio
