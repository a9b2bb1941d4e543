// Files for other toolchains. docs/bpu.md describes them.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

enum class ExportFormat : uint8_t {
  qdq,           ///< ONNX with QuantizeLinear and DequantizeLinear.
  openexplorer,  ///< An ONNX model for the target, its config and its calibration data.
};

struct Export {
  ExportFormat format;
  /// For `openexplorer`, a folder, or the ONNX file that the others go beside.
  std::filesystem::path path;
  /// For `openexplorer`: cuts the model into a chain of parts for the BPU and for Intaglio's runtime.
  bool split = false;
};

struct ExportSummary {
  /// The files that were written, apart from calibration samples.
  std::vector<std::filesystem::path> files;
  std::vector<std::string> notes;
};

/// An export has the ONNX model's inputs and outputs, whatever the `Interface`. The samples are read again.
ExportSummary export_model(const Compilation& compilation, const Export& request,
                           const ProgressCallback& progress = {});

}  // namespace intaglio
