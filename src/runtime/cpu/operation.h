// A step, made ready to run on this CPU.
#pragma once

#include <functional>
#include <memory>

#include "program/program.h"
#include "runtime/cpu/kernels/kernels.h"
#include "runtime/cpu/operand.h"
#include "runtime/cpu/weight_cache.h"
#include "runtime/workers.h"
#include "support/fail.h"

namespace intaglio::runtime {

/// One run of one step.
struct Invocation {
  std::span<const Operand> inputs;
  const Operand& output;
  std::span<const Operand> epilogue_operands;
  Workers& workers;
};

/// Writes weights as the file holds them. Valid as long as the operation that gave it.
using Unpacker = std::function<void(std::byte* weights)>;

/// All sessions of a model share an operation, so it holds nothing that a run changes.
///
/// The verifier has checked the step's operands. The constructor checks this CPU's own limits, and packs the
/// weights. Those checks see capacities, so `run` may take the length of an axis from any operand that has
/// the same capacity there. `run` allocates nothing.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual void run(const Invocation& call) const = 0;
  /// The scratch memory that each thread needs.
  [[nodiscard]] virtual int64_t scratch_bytes() const { return 0; }
  /// Restores input 1, the weights, from the packed copy. Empty unless `run` reads only that copy.
  [[nodiscard]] virtual Unpacker unpacker() const { return {}; }
};

/// An operation that needs no scratch memory, and whose whole state is what `work(call)` captures.
template <class Work>
std::unique_ptr<Operation> make_operation(Work work) {
  class Plain final : public Operation {
   public:
    explicit Plain(Work given) : work_(std::move(given)) {}
    void run(const Invocation& call) const override { work_(call); }

   private:
    Work work_;
  };
  return std::make_unique<Plain>(std::move(work));
}

/// What an operation is made from.
struct Preparation {
  const Step& step;
  const kernels::Kernels& kernels;
  std::span<const std::byte> constants;
  WeightCache& cache;

  [[nodiscard]] const View& input(size_t index) const { return step.input(index); }
  /// The elements of an input that must be a dense constant of this type and shape.
  [[nodiscard]] const std::byte* constant(size_t index, DType dtype, const Shape& shape) const;
  template <class T>
  [[nodiscard]] std::span<const T> constant(size_t index, const Shape& shape) const {
    return {reinterpret_cast<const T*>(constant(index, dtype_of<T>(), shape)),
            static_cast<size_t>(element_count(shape))};
  }
};

/// Whether the view, which has an axis, is a constant that is the same in all rows.
bool is_constant_row(const View& view);

/// Each kind that has no `run` of its own specializes this, in a file under steps/.
template <class Kind>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const Kind& kind);

/// The operation for a step of any kind.
std::unique_ptr<Operation> prepare(const Preparation& preparation);

}  // namespace intaglio::runtime
