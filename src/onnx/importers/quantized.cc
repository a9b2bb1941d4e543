#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> quantized_importers() { return {}; }

}  // namespace intaglio::onnx
