#pragma once

#include "intaglio/runtime.h"
#include "runtime/executable.h"

namespace intaglio::runtime {

/// Everything that a run changes: the arena, the operands' addresses and the threads.
class Execution {
 public:
  /// `executable` must outlive this.
  Execution(const Executable& executable, int threads);

  [[nodiscard]] int threads() const { return workers_.count(); }

  /// The buffers are already checked.
  void run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
           std::span<double> step_seconds);

 private:
  void add_operand(const View& view);
  void run_step(size_t index, std::span<const Operand> operands);

  const Executable& executable_;
  AlignedBuffer arena_;
  /// For each step in turn: its output, its inputs, and its formula's operands.
  std::vector<Operand> operands_;
  /// Those operands that lie in the caller's buffers.
  std::vector<std::pair<size_t, const View*>> external_;
  Workers workers_;
};

}  // namespace intaglio::runtime
