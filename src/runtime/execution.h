#pragma once

#include <list>
#include <optional>

#include "runtime/binding.h"
#include "runtime/frame_input.h"

namespace intaglio::runtime {

/// Everything that a run changes: the arena, the operands' addresses and the threads.
class Execution {
 public:
  /// `executable` must outlive this.
  Execution(const Executable& executable, int threads);

  [[nodiscard]] int threads() const { return workers_.count(); }
  /// Takes a core for each thread. The first is for whichever thread calls `run`.
  void pin(std::span<const int> cores);

  /// The buffers are already checked.
  void run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
           std::span<double> step_seconds);

  /// The shape of an output, with the lengths of the latest run.
  [[nodiscard]] std::span<const int64_t> output_shape(size_t index) const { return output_shapes_[index]; }
  /// Memory for an output's capacity, which is kept so that a run with tensors costs only the true length.
  std::span<std::byte> room_for_output(size_t index);
  /// Throws if the input takes no frames.
  FrameInput& frame_input(size_t index);

 private:
  void prepare_for_frames();
  void take_input_lengths(std::span<const intaglio_input> inputs);
  /// The binding for the inputs' sizes, which is made if this session has not met them lately.
  Binding& current_binding();
  void finish_outputs(const Program& program, std::span<const intaglio_output> outputs);

  const Executable& executable_;
  bool is_timing_only_;
  AlignedBuffer arena_;
  Shape lengths_;
  /// The latest comes first.
  std::list<Binding> bindings_;
  std::vector<Shape> output_shapes_;
  std::map<size_t, Tensor> output_rooms_;
  std::map<size_t, FrameInput> frame_inputs_;
  std::optional<int> callers_core_;
  Workers workers_;
};

}  // namespace intaglio::runtime
