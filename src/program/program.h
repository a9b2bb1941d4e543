// The program: a flat list of steps over one planned arena. It is what an .itg file holds, and the whole
// contract between the compiler and the runtime. docs/format.md describes each step.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"
#include "numerics/function.h"
#include "program/metadata.h"
#include "program/sizes.h"
#include "program/steps.h"

namespace intaglio {

/// One value of an epilogue.
struct Term {
  enum class Kind : uint8_t {
    result,      ///< What the step's own kernel computed.
    load,        ///< Arguments: an operand.
    dequantize,  ///< Arguments: the operands with the codes, the scales and the zero points.
    apply,       ///< Arguments: earlier terms.
    quantize,  ///< Arguments: an earlier term, then the operands with the inverse scales and the zero points.
  };

  Kind kind = Kind::result;
  Function function = Function::identity;
  std::array<uint16_t, 3> arguments{};
  FunctionParameters parameters;
};

/// Pointwise work that a step does on each block while it is in cache. The last term is the step's output.
struct Epilogue {
  static constexpr size_t kMostOperands = 23;

  std::vector<Term> terms;
  /// Each has the shape of the output.
  std::vector<View> operands;
};

struct Step {
  StepKind kind;
  std::vector<View> inputs;
  View output;

  Epilogue epilogue;

  // These fields describe the step in reports, and do not affect the result.
  std::string op;
  std::string precision;
  std::vector<std::string> sources;
  int64_t multiply_adds = 0;

  /// Throws if the step has no such input.
  [[nodiscard]] const View& input(size_t index) const {
    require(index < inputs.size(), "input ", index, " is missing");
    return inputs[index];
  }
};

struct Program {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  Preprocessing preprocessing;
  int64_t arena_bytes = 0;
  std::vector<Step> steps;
  int64_t length_count = 0;
  /// Which length each bounded axis of the outputs has, in the order of the outputs and their axes.
  Shape output_lengths;
  /// Only `kTimingOnlyKey` affects a run. The other keys are for tools.
  std::map<std::string, std::string> metadata;

  /// With any of these, the program must be instantiated before it can run.
  std::vector<Size> sizes;
  std::vector<SizeRule> size_rules;
  /// Only an instance has these: for each slot, the value of its size.
  std::vector<std::optional<int64_t>> fixed_lengths;
};

/// The view of a whole input or output.
View whole_view(const Program& program, Space space, size_t index);

/// Whether the view is of an input or output with a length that is not fixed. It then must be the whole view,
/// and only "copy" steps use it: the caller's buffer is dense in the true lengths, so each run recomputes the
/// strides.
bool is_packed_in_each_run(const Program& program, const View& view);

/// Throws unless every view lies inside its space, every epilogue refers only to what exists, and every step
/// has the operands that its kind requires. With sizes, the steps are checked in each instance instead.
void verify(const Program& program, int64_t constant_bytes);

}  // namespace intaglio
