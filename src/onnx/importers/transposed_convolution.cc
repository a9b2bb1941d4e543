#include "onnx/importer.h"

namespace intaglio::onnx {

std::vector<Importer> transposed_convolution_importers() { return {}; }

}  // namespace intaglio::onnx
