#pragma once

#include "compiler/record.h"
#include "intaglio/export.hpp"

namespace intaglio::exports {

/// The path of the ONNX file, which the names of the others are made from.
std::filesystem::path onnx_path_of(const Export& request);

/// Throws if an export to `path` would overwrite the ONNX model.
void check_spares_model(const std::filesystem::path& path, const CompileRecord& record);

ExportSummary export_for_openexplorer(const Compilation& compilation, const Export& request,
                                      const ProgressCallback& progress);

}  // namespace intaglio::exports
