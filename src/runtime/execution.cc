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
      workers_(threads, 0) {
  for (const TensorSpec& output : executable.program().outputs) output_shapes_.push_back(output.shape);
  if (executable.program().sizes.empty()) current_binding();
  prepare_for_frames();
}

void Execution::prepare_for_frames() {
  // Nobody knows yet whether frames will come, so a huge input gets its memory only with the first.
  constexpr int64_t kMostReservedBytes = 256 << 20;
  const std::vector<TensorSpec>& inputs = executable_.program().inputs;
  for (size_t index = 0; index < inputs.size(); ++index) {
    try {
      if (FrameInput::could_be(inputs[index]) && byte_size(inputs[index]) <= kMostReservedBytes)
        frame_input(index);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a frame for this input gets the same error.
    }
  }
}

FrameInput& Execution::frame_input(size_t index) {
  const IeeeMode mode;
  return frame_inputs_.try_emplace(index, executable_.program(), index).first->second;
}

void Execution::pin(std::span<const int> cores) {
  callers_core_ = cores.front();
  workers_.pin_own_threads(cores.subspan(1));
}

std::span<std::byte> Execution::room_for_output(size_t index) {
  const TensorSpec& spec = executable_.program().outputs[index];
  return output_rooms_.try_emplace(index, spec.dtype, spec.shape).first->second.bytes();
}

void Execution::take_input_lengths(std::span<const intaglio_input> inputs) {
  auto next = lengths_.begin();
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorSpec& spec = executable_.program().inputs[index];
    const ShapeArray shape = given_shape(spec, inputs[index]);
    for (const int64_t axis : spec.bounded_axes) *next++ = shape[axis];
  }
}

Binding& Execution::current_binding() {
  // A few cameras may take turns. Each binding holds its steps' scales, but not their weights.
  constexpr size_t kMostBindings = 8;
  const auto fits = [&](const Binding& binding) {
    return std::ranges::all_of(executable_.program().sizes, [&](const Size& size) {
      return !size.is_given() || binding.program().fixed_lengths[size.slot] == lengths_[size.slot];
    });
  };
  if (const auto found = std::ranges::find_if(bindings_, fits); found != bindings_.end()) {
    bindings_.splice(bindings_.begin(), bindings_, found);
  } else {
    std::shared_ptr prepared = executable_.prepared_for(lengths_);
    workers_.reserve(prepared->scratch_bytes);
    bindings_.emplace_front(prepared,
                            Memory{arena_.data(), executable_.container().constants.data(), lengths_});
    if (bindings_.size() > kMostBindings) bindings_.pop_back();
  }
  const std::span fixed = bindings_.front().program().fixed_lengths;
  for (size_t slot = 0; slot < fixed.size(); ++slot) lengths_[slot] = fixed[slot].value_or(lengths_[slot]);
  return bindings_.front();
}

void Execution::run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
                    std::span<double> step_seconds) {
  using Clock = std::chrono::steady_clock;
  const IeeeMode mode;
  std::optional<ScopedPin> pinned;
  if (callers_core_) pinned.emplace(*callers_core_);
  take_input_lengths(inputs);
  Binding& binding = current_binding();
  binding.set_buffers(inputs, outputs);

  const Awake awake(workers_);
  const std::vector<Step>& steps = executable_.program().steps;
  for (size_t index = 0; index < steps.size(); ++index) {
    allow_interrupt();
    const bool timed = index < step_seconds.size();
    const auto start = timed ? Clock::now() : Clock::time_point();
    try {
      binding.run_step(index, workers_);
    } catch (const Error& error) {
      fail(error.kind(), "node ",
           join(steps[index].sources, ", ", [](const std::string& name) { return quote(name); }), ": ",
           error.what());
    }
    if (timed) step_seconds[index] = std::chrono::duration<double>(Clock::now() - start).count();
  }
  finish_outputs(binding.program(), outputs);
}

void Execution::finish_outputs(const Program& program, std::span<const intaglio_output> outputs) {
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

}  // namespace intaglio::runtime
