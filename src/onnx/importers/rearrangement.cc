#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> rearrangement_importers() { return {}; }

}  // namespace intaglio::onnx
