// The program: a flat list of steps over one planned arena. It is what an .itg file holds, and the whole
// contract between the compiler and the runtime. docs/format.md describes each step.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "intaglio/preprocessing.hpp"
#include "intaglio/tensor.hpp"
#include "numerics/function.h"
#include "program/metadata.h"

namespace intaglio {

enum class Space : uint8_t {
  arena,
  constants,
  input,
  output,
  lengths,  ///< One int64 for each bounded dimension; those of the inputs come first.
};

/// Elements in memory. Slices, transposes and the parts of a Concat are views, and need no step.
struct View {
  Space space = Space::arena;
  /// Which input or output.
  uint32_t index = 0;
  /// In bytes.
  int64_t offset = 0;
  DType dtype = DType::f32;
  Shape shape;
  /// In elements; 0 repeats an element.
  Shape strides;

  /// For each axis, the number of its length, or -1 where `shape` has the size and not a capacity.
  /// Empty if no axis is bounded.
  Shape lengths;

  [[nodiscard]] bool is_bounded(size_t axis) const { return !lengths.empty() && lengths[axis] >= 0; }
  bool operator==(const View&) const = default;
};

/// One value of a formula.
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
struct Formula {
  static constexpr size_t kMostOperands = 23;

  std::vector<Term> terms;
  /// Each has the shape of the output.
  std::vector<View> operands;
};

struct Step {
  /// The runtime's name for the kernel, such as "conv".
  std::string kind;
  std::vector<View> inputs;
  View output;
  std::map<std::string, Shape> parameters;
  Formula formula;

  // For people: these do not affect the result.
  std::string op;
  std::string precision;
  std::vector<std::string> sources;
  int64_t multiply_adds = 0;
};

struct Program {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  Preprocessing preprocessing;
  int64_t arena_bytes = 0;
  std::vector<Step> steps;
  int64_t length_count = 0;
  /// The numbers of the outputs' lengths, in the order of the outputs and their bounded axes.
  Shape output_lengths;
  /// For tools. Only `kTimingOnlyKey` affects a run.
  std::map<std::string, std::string> metadata;
};

/// All of an input or output. One with bounded axes has no other view, and only "copy" steps use it: the
/// caller's buffer is dense in the true lengths, so a run works its strides out anew.
View whole_view(const Program& program, Space space, size_t index);

/// The bytes from a view's first element to the end of its last. Throws if that overflows.
int64_t extent_of(const View& view);

/// Throws unless every view lies inside its space, and every formula refers only to what exists.
/// What each kind of step requires of its operands is checked when the runtime prepares it.
void verify(const Program& program, int64_t constant_bytes);

}  // namespace intaglio
