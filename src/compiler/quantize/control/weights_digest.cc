#include "compiler/quantize/control/weights_digest.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/dtype.h"
#include "support/text.h"

namespace intaglio::control {

std::string weights_digest(const onnx::SourceModel& model) {
  // The hashes are summed, so that the order and the names of the tensors do not matter.
  uint64_t sum = 0;
  const auto add = [&](const Tensor& tensor) {
    if (is_float(tensor.dtype())) sum += XXH3_64bits(tensor.bytes().data(), tensor.bytes().size());
  };
  for (const auto& [name, tensor] : model.graph.initializers) add(tensor.value);
  for (const onnx::SourceNode& node : model.graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<onnx::SourceTensor>(&attribute)) add(tensor->value);
    }
  }
  return text(sum);
}

}  // namespace intaglio::control
