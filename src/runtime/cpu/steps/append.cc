#include "runtime/cpu/operation.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {

/// Concatenates the inputs along one axis. Each starts where the true length of the one before ends.
template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Append& kind) {
  return make_operation([&kernels = preparation.kernels, axis = kind.axis](const Invocation& call) {
    int64_t start = 0;
    for (const Operand& part : call.inputs) {
      const StridedCopy copy(kernels, part.shape(), part.strides.data(), call.output.strides.data(),
                             part.element_bytes);
      copy.copy_rows(part.data, call.output.at(start * call.output.strides[axis]), 0, copy.rows());
      start += part.sizes[axis];
    }
  });
}

}  // namespace intaglio::runtime
