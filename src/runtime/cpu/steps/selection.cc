// Steps that list the entries that pass a test.
#include "numerics/suppression.h"
#include "runtime/cpu/steps/steps.h"

namespace intaglio::runtime {
namespace {

class TruePositions final : public Operation {
 public:
  explicit TruePositions(const Preparation& preparation) {
    const View& mask = preparation.input(0);
    const View& output = preparation.step.output;
    require(mask.dtype == DType::boolean && mask.shape.size() == 1 && output.dtype == DType::i64 &&
                output.shape == mask.shape,
            "its operands do not fit");
    require_rows(output);
  }

  /// What lies after the last position is never read, and is left as it is.
  void run(const Invocation& call) const override {
    const Operand& mask = call.inputs[0];
    auto* next = call.output.at<int64_t>(0);
    for (int64_t position = 0; position < mask.sizes[0]; ++position) {
      if (*mask.at<uint8_t>(position * mask.strides[0]) != 0) *next++ = position;
    }
  }
};

class Suppress final : public Operation {
 public:
  explicit Suppress(const Preparation& preparation)
      : centered_(preparation.parameter("centered", 0, 1) == 1) {
    const View& boxes = preparation.input(0);
    const View& scores = preparation.input(1);
    const View& output = preparation.step.output;
    require(boxes.dtype == DType::f32 && scores.dtype == DType::f32 && scores.shape.size() == 3 &&
                boxes.shape == Shape{scores.shape[0], scores.shape[2], 4} && output.dtype == DType::i64 &&
                output.shape.size() == 2 && output.shape[1] == 3,
            "its operands do not fit");
    for (const View* view : {&boxes, &scores, &output}) require_rows(*view);
    require_scalar(preparation.input(2), DType::i64);
    require_scalar(preparation.input(3), DType::f32);
    require_scalar(preparation.input(4), DType::f32);
    capacity_ = scores.shape[2];
  }

  void run(const Invocation& call) const override {
    const Operand& boxes = call.inputs[0];
    const Operand& scores = call.inputs[1];
    const Suppression suppression{centered_, *call.inputs[2].at<int64_t>(0), *call.inputs[3].at<float>(0),
                                  *call.inputs[4].at<float>(0)};
    int64_t rows = 0;
    const auto add_row = [&](const std::array<int64_t, 3>& row) {
      if (rows < call.output.sizes[0])
        std::ranges::copy(row, call.output.at<int64_t>(rows++ * call.output.strides[0]));
    };
    call.workers.parallel_for(1, [&](int64_t /*begin*/, int64_t /*end*/, std::byte* scratch) {
      for (int64_t image = 0; image < scores.sizes[0]; ++image) {
        for (int64_t label = 0; label < scores.sizes[1]; ++label) {
          const std::span kept =
              suppress(suppression, boxes.at<float>(image * boxes.strides[0]), boxes.strides[1],
                       scores.at<float>(image * scores.strides[0] + label * scores.strides[1]),
                       {reinterpret_cast<int64_t*>(scratch), static_cast<size_t>(scores.sizes[2])});
          for (const int64_t box : kept) add_row({image, label, box});
        }
      }
    });
    while (rows < call.output.sizes[0]) add_row({-1, -1, -1});
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return capacity_ * int64_t{sizeof(int64_t)}; }

 private:
  bool centered_;
  int64_t capacity_;
};

}  // namespace

std::unique_ptr<Operation> prepare_true_positions(const Preparation& preparation) {
  return std::make_unique<TruePositions>(preparation);
}

std::unique_ptr<Operation> prepare_suppress(const Preparation& preparation) {
  return std::make_unique<Suppress>(preparation);
}

}  // namespace intaglio::runtime
