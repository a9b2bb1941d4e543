#include "intaglio/runtime.hpp"
#include "runtime/arguments.h"
#include "runtime/cores.h"
#include "runtime/execution.h"
#include "runtime/pinning.h"
#include "support/float_mode.h"

namespace intaglio {
namespace {

/// The tensor's bytes, once it has this type and shape.
std::span<std::byte> reused(Tensor& tensor, DType dtype, std::span<const int64_t> shape) {
  if (tensor.dtype() != dtype || !std::ranges::equal(tensor.shape(), shape))
    tensor = Tensor(dtype, Shape(shape.begin(), shape.end()));
  return tensor.bytes();
}

}  // namespace

Session::Session(Model model, int threads) : model_(std::move(model)) {
  runtime::check_threads(threads);
  execution_ = std::make_unique<runtime::Execution>(model_.executable(),
                                                    threads > 0 ? threads : runtime::default_thread_count());
}

Session Session::pinned(Model model, std::span<const int> cores) {
  runtime::check_cores(cores);
  Session session(std::move(model), static_cast<int>(cores.size()));
  session.execution_->pin(cores);
  return session;
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

int Session::threads() const { return execution_->threads(); }

std::span<const int64_t> Session::output_shape(size_t index) const {
  if (index >= model_.outputs().size())
    fail(ErrorKind::invalid_argument, "index ", index, " is not below the count, ", model_.outputs().size());
  return execution_->output_shape(index);
}

void Session::run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
                  std::span<double> step_seconds) {
  runtime::check_buffers(model_.executable().program(), inputs, outputs);
  execution_->run(inputs, outputs, step_seconds);
}

TensorMap Session::run(const TensorMap& inputs) {
  TensorMap outputs;
  run(inputs, outputs);
  return outputs;
}

void Session::run(const TensorMap& inputs, TensorMap& outputs, std::span<double> step_seconds) {
  runtime::check_inputs(model_.inputs(), inputs);
  std::vector<intaglio_input> input_buffers;
  for (const TensorSpec& spec : model_.inputs()) {
    const Tensor& tensor = inputs.at(spec.name);
    input_buffers.push_back({tensor.bytes().data(), tensor.bytes().size(), tensor.shape().data()});
  }
  run_into(input_buffers, outputs, step_seconds);
}

TakenFrame Session::take_frame(size_t index, const intaglio_frame& frame) {
  if (index >= model_.inputs().size())
    fail(ErrorKind::invalid_argument, "index ", index, " is not below the count, ", model_.inputs().size());
  const IeeeMode mode;
  return execution_->frame_input(index).take(runtime::FrameView(frame));
}

intaglio_frame_mapping Session::run(const intaglio_frame& frame, TensorMap& outputs) {
  const TakenFrame taken = take_frame(0, frame);
  run_into({&taken.input, 1}, outputs, {});
  return taken.mapping;
}

void Session::run_into(std::span<const intaglio_input> inputs, TensorMap& outputs,
                       std::span<double> step_seconds) {
  std::vector<intaglio_output> output_buffers;
  for (const TensorSpec& spec : model_.outputs()) {
    const std::span bytes = spec.bounded_axes.empty() ? reused(outputs[spec.name], spec.dtype, spec.shape)
                                                      : execution_->room_for_output(output_buffers.size());
    output_buffers.push_back({bytes.data(), bytes.size()});
  }
  run(inputs, output_buffers, step_seconds);

  for (size_t index = 0; index < model_.outputs().size(); ++index) {
    const TensorSpec& spec = model_.outputs()[index];
    if (spec.bounded_axes.empty()) continue;
    const std::span bytes = reused(outputs[spec.name], spec.dtype, output_shape(index));
    std::ranges::copy(execution_->room_for_output(index).first(bytes.size()), bytes.begin());
  }
}

}  // namespace intaglio
