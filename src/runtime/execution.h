#pragma once

#include <optional>

#include "intaglio/runtime.h"
#include "runtime/executable.h"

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

 private:
  void add_operand(const View& view);
  void take_input_lengths(std::span<const intaglio_input> inputs);
  /// Gives the operand the lengths that its view has now.
  void resolve(const View& view, Operand& operand) const;
  void run_step(size_t index, std::span<Operand> operands);
  void finish_outputs(std::span<const intaglio_output> outputs);

  const Executable& executable_;
  bool is_timing_only_;
  AlignedBuffer arena_;
  /// For each step in turn: its output, its inputs, and its epilogue's operands.
  std::vector<Operand> operands_;
  struct OperandCounts {
    size_t inputs;
    size_t all;
  };
  /// These are kept for each step, so that a run need not bring the steps into the cache.
  std::vector<OperandCounts> operand_counts_;
  /// The indices of the operands that lie in the caller's buffers.
  std::vector<size_t> external_;
  /// The view that each operand comes from.
  std::vector<const View*> views_;
  Shape lengths_;
  std::vector<Shape> output_shapes_;
  std::optional<int> callers_core_;
  Workers workers_;
};

}  // namespace intaglio::runtime
