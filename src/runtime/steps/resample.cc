// Interpolates along one axis, by tables that the compiler made.
#include "runtime/lines.h"
#include "runtime/steps/steps.h"

namespace intaglio::runtime {
namespace {

class Resample final : public Operation {
 public:
  explicit Resample(const Preparation& preparation)
      : kernels_(preparation.kernels), axis_(preparation.parameter("axis", 0, kMaxRank - 1)) {
    const View& input = preparation.input(0);
    const View& output = preparation.step.output;
    const Shape& table = preparation.input(1).shape;
    require_same_but(input, output, axis_);
    require(input.dtype == DType::f32 && output.dtype == DType::f32 && table.size() == 2 &&
                table[0] == output.shape[axis_],
            "its tables do not fit its output");
    taps_ = table[1];
    for (const int64_t index : preparation.constant<int64_t>(1, table)) {
      require(index >= 0 && index < input.shape[axis_], "its table points outside its input");
      offsets_.push_back(index * input.strides[axis_]);
    }
    weights_ = preparation.constant<float>(2, table).data();
  }

  void run(const Invocation& call) const override {
    const Operand& input = call.inputs[0];
    const Operand& output = call.output;
    const Lines lines(input, output, axis_);
    const int64_t size = output.sizes[axis_];
    call.workers.parallel_items(
        lines.walk().count() * size, lines.columns(), [&](int64_t begin, int64_t end, std::byte*) {
          Walk::Offsets line{};
          for (int64_t item = begin, position = begin % size; item < end; ++item, ++position) {
            if (position == size) position = 0;
            if (item == begin || position == 0) line = lines.walk().offsets(item / size);
            kernels_.blend_rows(
                input.at<float>(line[0]), offsets_.data() + position * taps_, weights_ + position * taps_,
                taps_, output.at<float>(line[1] + position * output.strides[axis_]), lines.columns());
          }
        });
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t axis_;
  int64_t taps_;
  std::vector<int64_t> offsets_;
  const float* weights_;
};

}  // namespace

std::unique_ptr<Operation> prepare_resample(const Preparation& preparation) {
  return std::make_unique<Resample>(preparation);
}

}  // namespace intaglio::runtime
