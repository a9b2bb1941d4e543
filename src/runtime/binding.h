#pragma once

#include "intaglio/runtime.h"
#include "runtime/executable.h"

namespace intaglio::runtime {

/// A session's own memory, and its model's constants.
struct Memory {
  std::byte* arena;
  const std::byte* constants;
  std::span<int64_t> lengths;
};

/// A prepared program, with the addresses that its operands have in one session.
class Binding {
 public:
  Binding(std::shared_ptr<const PreparedProgram> prepared, const Memory& memory);

  [[nodiscard]] const Program& program() const { return *prepared_->program; }

  void set_buffers(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs);
  /// Runs one step. The steps must come in order, after `set_buffers`.
  void run_step(size_t index, Workers& workers);

 private:
  void add_operand(const View& view);
  /// Gives the operand the lengths that its view has now.
  void resolve(const View& view, Operand& operand) const;

  std::shared_ptr<const PreparedProgram> prepared_;
  Memory memory_;
  /// For each step in turn: its output, its inputs, and its epilogue's operands.
  std::vector<Operand> operands_;
  /// The view that each operand comes from.
  std::vector<const View*> views_;
  struct StepOperands {
    size_t first;
    size_t inputs;
    size_t all;
    bool have_lengths;
  };
  /// These are kept for each step, so that a run need not bring the steps into the cache.
  std::vector<StepOperands> steps_;
  /// The indices of the operands that lie in the caller's buffers.
  std::vector<size_t> external_;
};

}  // namespace intaglio::runtime
