#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> recurrent_importers() { return {}; }

}  // namespace intaglio::onnx
