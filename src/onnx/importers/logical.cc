#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> logical_importers() { return {}; }

}  // namespace intaglio::onnx
