#include "runtime/execution.h"

#include <chrono>

#include "runtime/arguments.h"
#include "runtime/pinning.h"
#include "support/float_mode.h"
#include "support/interrupt.h"

namespace intaglio::runtime {
namespace {

class Awake {
 public:
  explicit Awake(Workers& workers) : workers_(workers) { workers_.wake(); }
  Awake(const Awake&) = delete;
  Awake& operator=(const Awake&) = delete;
  ~Awake() { workers_.rest(); }

 private:
  Workers& workers_;
};

}  // namespace

Execution::Execution(const Executable& executable, int threads)
    : executable_(executable),
      is_timing_only_(executable.program().metadata.contains(kTimingOnlyKey)),
      arena_(executable.program().arena_bytes),
      lengths_(executable.program().length_count),
      workers_(threads, executable.scratch_bytes()) {
  for (const TensorSpec& output : executable.program().outputs) output_shapes_.push_back(output.shape);
  for (const Step& step : executable.program().steps) {
    operand_counts_.push_back({step.inputs.size(), 1 + step.inputs.size() + step.epilogue.operands.size()});
    add_operand(step.output);
    for (const View& view : step.inputs) add_operand(view);
    for (const View& view : step.epilogue.operands) add_operand(view);
  }
}

void Execution::pin(std::span<const int> cores) {
  callers_core_ = cores.front();
  workers_.pin_own_threads(cores.subspan(1));
}

void Execution::add_operand(const View& view) {
  Operand operand{.element_bytes = size_of(view.dtype), .rank = static_cast<int>(view.shape.size())};
  std::ranges::copy(view.shape, operand.sizes.begin());
  std::ranges::copy(view.strides, operand.strides.begin());
  if (view.space == Space::arena) {
    operand.data = arena_.data() + view.offset;
  } else if (view.space == Space::constants) {
    // The verifier has shown that no step writes to constants or inputs.
    operand.data = const_cast<std::byte*>(executable_.container().constants.data()) + view.offset;
  } else if (view.space == Space::lengths) {
    operand.data = reinterpret_cast<std::byte*>(lengths_.data()) + view.offset;
  } else {
    external_.push_back(operands_.size());
  }
  operands_.push_back(operand);
  views_.push_back(&view);
}

void Execution::take_input_lengths(std::span<const intaglio_input> inputs) {
  auto next = lengths_.begin();
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorSpec& spec = executable_.program().inputs[index];
    const ShapeArray shape = given_shape(spec, inputs[index]);
    for (const int64_t axis : spec.bounded_axes) *next++ = shape[axis];
  }
}

void Execution::resolve(const View& view, Operand& operand) const {
  for (size_t axis = 0; axis < view.lengths.size(); ++axis) {
    if (view.is_bounded(axis))
      operand.sizes[axis] = std::clamp<int64_t>(lengths_[view.lengths[axis]], 0, view.shape[axis]);
  }
  if (view.space != Space::input && view.space != Space::output) return;
  const Program& program = executable_.program();
  if ((view.space == Space::input ? program.inputs : program.outputs)[view.index].bounded_axes.empty())
    return;
  for (int axis = operand.rank - 1; axis > 0; --axis)
    operand.strides[axis - 1] = operand.strides[axis] * operand.sizes[axis];
}

void Execution::run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
                    std::span<double> step_seconds) {
  using Clock = std::chrono::steady_clock;
  const IeeeMode mode;
  std::optional<ScopedPin> pinned;
  if (callers_core_) pinned.emplace(*callers_core_);
  const Awake awake(workers_);
  take_input_lengths(inputs);
  for (const size_t index : external_) {
    const View* view = views_[index];
    void* buffer =
        view->space == Space::input ? const_cast<void*>(inputs[view->index].data) : outputs[view->index].data;
    // An empty tensor may have no memory, and C++ allows no offset from null.
    if (buffer == nullptr) buffer = arena_.data();
    operands_[index].data = static_cast<std::byte*>(buffer) + view->offset;
  }

  std::span<Operand> remaining = operands_;
  for (size_t index = 0; index < operand_counts_.size(); ++index) {
    allow_interrupt();
    const bool timed = index < step_seconds.size();
    const auto start = timed ? Clock::now() : Clock::time_point();
    const size_t count = operand_counts_[index].all;
    run_step(index, remaining.first(count));
    remaining = remaining.subspan(count);
    if (timed) step_seconds[index] = std::chrono::duration<double>(Clock::now() - start).count();
  }

  finish_outputs(outputs);
}

void Execution::finish_outputs(std::span<const intaglio_output> outputs) {
  const Program& program = executable_.program();
  auto next = program.output_lengths.begin();
  for (size_t index = 0; index < outputs.size(); ++index) {
    const TensorSpec& spec = program.outputs[index];
    Shape& shape = output_shapes_[index];
    for (const int64_t axis : spec.bounded_axes)
      shape[axis] = std::clamp<int64_t>(lengths_[*next++], 0, spec.shape[axis]);
    if (spec.dtype == DType::f32)
      executable_.kernels().canonicalize_nans(static_cast<float*>(outputs[index].data), element_count(shape));
    // With all bits set, a float is NaN and an index is -1, so that no caller takes them for results.
    if (is_timing_only_)
      std::fill_n(static_cast<uint8_t*>(outputs[index].data), element_count(shape) * size_of(spec.dtype),
                  spec.dtype == DType::boolean ? 0 : 0xff);
  }
}

void Execution::run_step(size_t index, std::span<Operand> operands) {
  const size_t inputs = operand_counts_[index].inputs;
  if (!lengths_.empty()) {
    for (Operand& operand : operands) resolve(*views_[&operand - operands_.data()], operand);
  }
  if (element_count(operands[0].shape()) == 0 &&
      !std::visit([](const auto& kind) { return kind.kRunsWhenEmpty; },
                  executable_.program().steps[index].kind))
    return;
  try {
    executable_.operation(index).run({.inputs = operands.subspan(1, inputs),
                                      .output = operands[0],
                                      .epilogue_operands = operands.subspan(1 + inputs),
                                      .workers = workers_});
  } catch (const Error& error) {
    fail(error.kind(), "node ",
         join(executable_.program().steps[index].sources, ", ",
              [](const std::string& name) { return quote(name); }),
         ": ", error.what());
  }
}

}  // namespace intaglio::runtime
