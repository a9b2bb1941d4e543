#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> scatter_importers() { return {}; }

}  // namespace intaglio::onnx
