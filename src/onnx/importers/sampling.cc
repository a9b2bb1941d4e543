#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> sampling_importers() { return {}; }

}  // namespace intaglio::onnx
