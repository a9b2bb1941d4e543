#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> attention_importers() { return {}; }

}  // namespace intaglio::onnx
