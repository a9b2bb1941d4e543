// Files for other toolchains. docs/bpu.md describes them.
#pragma once

#include "intaglio/compiler.hpp"

namespace intaglio {

enum class ExportFormat : uint8_t {
  qdq,           ///< ONNX with QuantizeLinear and DequantizeLinear.
  openexplorer,  ///< An ONNX model for the target, its config and its calibration data.
  bin,           ///< The chip's own file, which the vendor's hb_mapper builds from such an export.
};

struct Export {
  ExportFormat format;
  /// For `openexplorer`, a folder, or the ONNX file that the others go beside.
  std::filesystem::path path;
  /// Unless the format is `qdq`: cuts the model into a chain of parts for the BPU and for Intaglio's runtime.
  bool split = false;
  /// For `bin`: the vendor's program. If this is empty, it is looked for on the PATH.
  std::filesystem::path hb_mapper{};
  /// Unless the format is `qdq`: the vendor's level of optimization, from 0 to 3, in place of the config's.
  std::optional<int> optimize_level{};
  /// For `bin`: whether a command picked the path, so that a foreign file there is kept as PATH.1.
  bool is_path_picked = false;
};

struct ExportSummary {
  /// The files that were written, apart from calibration samples.
  std::vector<std::filesystem::path> files;
  std::vector<std::string> notes;
  /// For `bin`: lines on the vendor's placement, its estimate of the latency and the error of its simulation.
  std::string report{};
};

/// An export has the ONNX model's inputs and outputs, whatever the `Interface`. The samples are read again.
ExportSummary export_model(const Compilation& compilation, const Export& request,
                           const ProgressCallback& progress = {});

}  // namespace intaglio
