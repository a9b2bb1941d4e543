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
};

/// From words of the form FORMAT=PATH.
std::vector<Export> parse_exports(std::span<const std::string> words, bool split);

/// Before the work: each must be writable, and be neither another of them nor a file that the compile reads.
/// Only a plan may replace the plan that was given, and statistics the statistics.
void check_outputs(const OutputPaths& outputs, const std::optional<std::filesystem::path>& onnx_file,
                   const CompileOptions& options, const std::optional<std::filesystem::path>& config = {});

/// Before a build for timing is saved at `path`: copies aside a calibrated model there, and adds a note.
void keep_calibrated_model(const Compilation& compilation, const std::filesystem::path& path,
                           std::vector<std::string>& notes);

/// Gives the files, and the exports' notes.
ExportSummary write_outputs(const Compilation& compilation, const OutputPaths& outputs,
                            const ProgressCallback& progress);

}  // namespace intaglio
