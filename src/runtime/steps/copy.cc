#include "runtime/steps/steps.h"
#include "runtime/strided_copy.h"

namespace intaglio::runtime {
namespace {

class Copy final : public Operation {
 public:
  explicit Copy(const Preparation& preparation) : kernels_(preparation.kernels) {
    const View& input = preparation.input(0);
    require(input.shape == preparation.step.output.shape && input.dtype == preparation.step.output.dtype,
            "its input and output differ in shape or type");
    require(input.lengths == preparation.step.output.lengths, "its input and output differ in length");
  }

  void run(const Invocation& call) const override {
    const Operand& input = call.inputs[0];
    const StridedCopy copy(kernels_, input.shape(), input.strides.data(), call.output.strides.data(),
                           input.element_bytes);
    call.workers.parallel_items(copy.rows(), copy.columns() / 4,
                                [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
                                  copy.copy_rows(input.data, call.output.data, begin, end);
                                });
  }

 private:
  const kernels::Kernels& kernels_;
};

}  // namespace

std::unique_ptr<Operation> prepare_copy(const Preparation& preparation) {
  return std::make_unique<Copy>(preparation);
}

}  // namespace intaglio::runtime
