// Non-maximum suppression.
#include "numerics/suppression.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

class Suppress final : public Operation {
 public:
  Suppress(const Preparation& preparation, const steps::Suppress& kind)
      : centered_(kind.centered), capacity_(preparation.input(1).shape[2]) {}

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

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Suppress& kind) {
  return std::make_unique<Suppress>(preparation, kind);
}

}  // namespace intaglio::runtime
