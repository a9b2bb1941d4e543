#include "runtime/execution.h"

#include <chrono>

#include "base/float_mode.h"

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

size_t operand_count(const Step& step) { return 1 + step.inputs.size() + step.formula.operands.size(); }

}  // namespace

Execution::Execution(const Executable& executable, int threads)
    : executable_(executable),
      arena_(executable.program().arena_bytes),
      workers_(threads, executable.scratch_bytes()) {
  for (const Step& step : executable.program().steps) {
    add_operand(step.output);
    for (const View& view : step.inputs) add_operand(view);
    for (const View& view : step.formula.operands) add_operand(view);
  }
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
  } else {
    external_.emplace_back(operands_.size(), &view);
  }
  operands_.push_back(operand);
}

void Execution::run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
                    std::span<double> step_seconds) {
  using Clock = std::chrono::steady_clock;
  const IeeeMode mode;
  const Awake awake(workers_);
  for (const auto& [index, view] : external_) {
    void* buffer =
        view->space == Space::input ? const_cast<void*>(inputs[view->index].data) : outputs[view->index].data;
    operands_[index].data = static_cast<std::byte*>(buffer) + view->offset;
  }

  const Program& program = executable_.program();
  std::span<const Operand> remaining = operands_;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const bool timed = index < step_seconds.size();
    const auto start = timed ? Clock::now() : Clock::time_point();
    const size_t count = operand_count(program.steps[index]);
    run_step(index, remaining.first(count));
    remaining = remaining.subspan(count);
    if (timed) step_seconds[index] = std::chrono::duration<double>(Clock::now() - start).count();
  }

  for (size_t index = 0; index < outputs.size(); ++index) {
    if (program.outputs[index].dtype != DType::f32) continue;
    executable_.kernels().canonicalize_nans(static_cast<float*>(outputs[index].data),
                                            element_count(program.outputs[index].shape));
  }
}

void Execution::run_step(size_t index, std::span<const Operand> operands) {
  const Step& step = executable_.program().steps[index];
  if (element_count(operands[0].shape()) == 0) return;
  try {
    executable_.operation(index).run({.inputs = operands.subspan(1, step.inputs.size()),
                                      .output = operands[0],
                                      .formula_operands = operands.subspan(1 + step.inputs.size()),
                                      .workers = workers_});
  } catch (const Error& error) {
    fail(error.kind(), "node ", join(step.sources, ", ", [](const std::string& name) { return quote(name); }),
         ": ", error.what());
  }
}

}  // namespace intaglio::runtime
