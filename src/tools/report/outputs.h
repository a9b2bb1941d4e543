// The files that one compile writes, for the command and for Python.
#pragma once

#include "intaglio/export.hpp"

namespace intaglio {

struct OutputPaths {
  std::optional<std::filesystem::path> model;
  std::optional<std::filesystem::path> plan;
  std::optional<std::filesystem::path> statistics;
  std::optional<std::filesystem::path> report;
  std::vector<Export> exports;
  /// Whether the command picked the model's path, as the user gave none.
  bool is_model_picked = false;
};

/// The flags that describe exports, as they were typed.
struct ExportWords {
  /// Each is FORMAT=PATH.
  std::vector<std::string> exports;
  bool split = false;
  std::string hb_mapper;
  std::string optimize_level;
};

std::vector<Export> parse_exports(const ExportWords& words);

/// Before compiling, checks that each output is writable, and is neither another output nor an input.
void check_outputs(const OutputPaths& outputs, const std::optional<std::filesystem::path>& onnx_file,
                   const CompileOptions& options, const std::optional<std::filesystem::path>& config = {});

/// Returns the files that it wrote, and the exports' notes and reports.
ExportSummary write_outputs(const Compilation& compilation, const OutputPaths& outputs,
                            const ProgressCallback& progress);

}  // namespace intaglio
