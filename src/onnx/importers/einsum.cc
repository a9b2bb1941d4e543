#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> einsum_importers() { return {}; }

}  // namespace intaglio::onnx
