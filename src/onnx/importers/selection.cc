#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> selection_importers() { return {}; }

}  // namespace intaglio::onnx
