#pragma once

#include "intaglio/export.hpp"

namespace intaglio {

/// Throws what `export_model` would, as far as that can be known before compiling. Returns the paths of the
/// ONNX file, config and .bin that it would write, or none for a split, whose parts are not known yet.
std::vector<std::filesystem::path> check_export(const Export& request, const CompileOptions& options);

}  // namespace intaglio
