#include "runtime/cpu/operation.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

/// Joins its inputs along one axis, each right after the length of the one before.
class Append final : public Operation {
 public:
  explicit Append(const Preparation& preparation)
      : kernels_(preparation.kernels), axis_(preparation.as<steps::Append>().axis) {}

  void run(const Invocation& call) const override {
    int64_t start = 0;
    for (const Operand& part : call.inputs) {
      const StridedCopy copy(kernels_, part.shape(), part.strides.data(), call.output.strides.data(),
                             part.element_bytes);
      copy.copy_rows(part.data, call.output.at(start * call.output.strides[axis_]), 0, copy.rows());
      start += part.sizes[axis_];
    }
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t axis_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Append& /*kind*/) {
  return std::make_unique<Append>(preparation);
}

}  // namespace intaglio::runtime
