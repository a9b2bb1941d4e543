// The files that one compile writes, for the command and for Python.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

struct OutputPaths {
  std::optional<std::filesystem::path> model;
  std::optional<std::filesystem::path> plan;
  std::optional<std::filesystem::path> statistics;
  std::optional<std::filesystem::path> report;
};

/// Before the work: each must be writable, and be neither another of them nor a file that the compile reads.
/// Only a plan may replace the plan that was given, and statistics the statistics.
void check_outputs(const OutputPaths& outputs, const std::optional<std::filesystem::path>& onnx_file,
                   const CompileOptions& options);

/// Writes none of them if the compilation lacks one. The report is titled after `onnx_file`.
void write_outputs(const Compilation& compilation, const OutputPaths& outputs,
                   const std::filesystem::path& onnx_file);

}  // namespace intaglio
