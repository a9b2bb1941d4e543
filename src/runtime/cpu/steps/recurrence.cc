// All the time steps of an LSTM or a GRU. Threads share the sequences of a batch.
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

using enum steps::Recurrence::Input;

class Recurrence final : public Operation {
 public:
  Recurrence(const Preparation& preparation, const steps::Recurrence& kind)
      : kernels_(preparation.kernels),
        kind_(kind),
        weight_rows_(iota(preparation.input(kWeights).shape[0])),
        sums_(preparation.input(kWeights).shape[1]) {
    for (int64_t& row : weight_rows_) row *= preparation.input(kWeights).strides[0];
  }

  void run(const Invocation& call) const override {
    const int64_t work = call.output.sizes[0] * std::ssize(weight_rows_) * sums_;
    call.workers.parallel_items(call.output.sizes[1], work,
                                [&](int64_t begin, int64_t end, std::byte* scratch) {
                                  for (int64_t sequence = begin; sequence < end; ++sequence)
                                    run_sequence(call, sequence, reinterpret_cast<float*>(scratch));
                                });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return sums_ * int64_t{sizeof(float)}; }

 private:
  void run_sequence(const Invocation& call, int64_t sequence, float* sums) const {
    const auto apply = [&](Function function, float* result, int64_t count, const float* a, const float* b) {
      kernels_.apply[static_cast<size_t>(function)](
          {.inputs = {{a}, {b}}, .output = result, .rows = 1, .columns = count});
    };
    const int64_t width = std::ssize(weight_rows_);
    const int64_t steps = call.output.sizes[0];
    const float* state = call.inputs[kFirstState].at<float>(sequence * call.inputs[kFirstState].strides[0]);
    for (int64_t step = 0; step < steps; ++step) {
      const auto row_of = [&](const Operand& rows) {
        return rows.at<float>((kind_.backwards ? steps - 1 - step : step) * rows.strides[0] +
                              sequence * rows.strides[1]);
      };
      kernels_.blend_rows(call.inputs[kWeights].at<float>(0), weight_rows_.data(), state, width, sums, sums_);
      advance(kind_.cell,
              {width, row_of(call.inputs[kInputs]), call.inputs[kBiases].at<float>(0), state, sums,
               row_of(call.output)},
              apply);
      state = row_of(call.output);
    }
  }

  const kernels::Kernels& kernels_;
  steps::Recurrence kind_;
  Shape weight_rows_;
  int64_t sums_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Recurrence& kind) {
  return std::make_unique<Recurrence>(preparation, kind);
}

}  // namespace intaglio::runtime
