// Steps whose places or checks depend on the lengths of bounded dimensions.
#include "runtime/cpu/steps/steps.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

/// Joins its inputs along one axis, each right after the length of the one before.
class Append final : public Operation {
 public:
  explicit Append(const Preparation& preparation)
      : kernels_(preparation.kernels), axis_(preparation.parameter("axis", 0, kMaxRank - 1)) {
    int64_t capacity = 0;
    for (const View& part : preparation.step.inputs) {
      require_same_but(part, preparation.step.output, axis_);
      capacity += part.shape[axis_];
      require(part.dtype == preparation.step.output.dtype && capacity <= preparation.step.output.shape[axis_],
              "its parts do not fit its output");
    }
  }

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

/// Compares its two inputs along one axis, and writes nothing.
class SameLength final : public Operation {
 public:
  explicit SameLength(const Preparation& preparation)
      : axis_(preparation.parameter("axis", 0, kMaxRank - 1)) {
    require_same_but(preparation.input(0), preparation.input(1), axis_);
  }

  void run(const Invocation& call) const override {
    if (call.inputs[0].sizes[axis_] != call.inputs[1].sizes[axis_]) {
      fail(ErrorKind::invalid_argument, "two lengths that must be equal are ", call.inputs[0].sizes[axis_],
           " and ", call.inputs[1].sizes[axis_], ". Check that the inputs whose length varies fit together.");
    }
  }

  [[nodiscard]] bool runs_when_empty() const override { return true; }

 private:
  int64_t axis_;
};

}  // namespace

std::unique_ptr<Operation> prepare_append(const Preparation& preparation) {
  return std::make_unique<Append>(preparation);
}

std::unique_ptr<Operation> prepare_same_length(const Preparation& preparation) {
  return std::make_unique<SameLength>(preparation);
}

}  // namespace intaglio::runtime
