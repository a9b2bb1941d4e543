#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> contrib_importers() { return {}; }

}  // namespace intaglio::onnx
