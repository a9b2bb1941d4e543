#pragma once

#include "intaglio/export.hpp"

namespace intaglio {

/// Throws what `export_model` would, as far as that can be known before compiling. Gives the ONNX file and
/// the config that it would write.
std::vector<std::filesystem::path> check_export(const Export& request, const CompileOptions& options);

}  // namespace intaglio
