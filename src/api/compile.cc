#include "compiler/compile.h"

#include "compiler/import/inputs.h"
#include "vendors/horizon/rules/description.h"

namespace intaglio {

namespace {

Compilation compile_source(onnx::SourceModel model, const Calibration& calibration,
                           const CompileOptions& options) {
  const auto open = [&](const onnx::SourceModel& source, CompileSummary& summary) {
    return open_samples(calibration, source, options, summary.notes);
  };
  return compile_model(std::move(model), open, options, {.target = horizon::choose_target(options.target)});
}

}  // namespace

Compilation compile(const std::filesystem::path& onnx_file, const Calibration& calibration,
                    const CompileOptions& options) {
  return compile_source(onnx::read_model(onnx_file), calibration, options);
}

Compilation compile_bytes(std::span<const std::byte> onnx, const Calibration& calibration,
                          const CompileOptions& options) {
  return compile_source(onnx::parse_model(onnx, std::nullopt), calibration, options);
}

}  // namespace intaglio
