// The traits that each op declares, for the rules that must treat every op rightly. A rule that names ops
// instead leaves alone those that it does not know.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/type.h"
#include "intaglio/tensor.hpp"
#include "numerics/function.h"

namespace intaglio {

namespace autodiff {
struct Request;
}

using Arguments = std::span<const Tensor* const>;

/// A trait has no default, so an op that leaves one out does not compile.
template <class T>
struct Trait {
  Trait(T given) : value(given) {}
  T value;
};

/// How many of an op's first inputs are only moved. Such an op works on codes as it does on floats.
using Moves = size_t (*)(const Node&);
inline size_t computes(const Node& /*node*/) { return 0; }
inline size_t moves_first_input(const Node& /*node*/) { return 1; }

/// Whether a transpose of an op's input can be moved past the op.
enum class Axes : uint8_t {
  fixed,        ///< No: each axis has its own meaning.
  along_one,    ///< It treats the axes of its first input alike, but for those that its attributes name.
  joined,       ///< The same for all its inputs.
  elementwise,  ///< It treats all axes alike, and those of size 1 repeat.
};

/// What an input must hold beyond its length, once an export has padded it to its capacity.
struct Neutral {
  double value = 0;
  /// The axis to fill. If it is unset, every bounded axis is filled.
  std::optional<int64_t> axis;
  /// The input holds indices into the first input's "axis", and negative ones count from its true length.
  bool are_indices = false;
};
/// Gives the `Neutral` of an input, or nothing if its padding cannot affect the valid part of the result.
using Padding = std::optional<Neutral> (*)(const Node&, size_t input);
inline std::optional<Neutral> ignores_padding(const Node& /*node*/, size_t /*input*/) { return std::nullopt; }
/// For an op that changes or needs the lengths themselves. `pad_lengths` has a rule for each.
inline constexpr Padding kOwnPadding = nullptr;

/// Gives the gradient of one input. If the rule returns null or throws an Error, the gradient is estimated.
using Gradient = Node* (*)(const autodiff::Request&);
inline constexpr Gradient kEstimatedGradient = nullptr;

struct Lowering {
  /// The op is the step of the same name, with the same inputs, and with its attributes as parameters.
  bool is_direct;
  /// How many of the first inputs must have a contiguous last axis.
  size_t inputs_with_rows = 0;
};
/// For an op that becomes a view, joins a step with an epilogue, or has a rule in lower/node_steps.cc.
inline constexpr Lowering kOwnLowering{false};

/// An input that an integer kernel can take as codes.
struct QuantizedInput {
  size_t input;
  /// The one axis along which its scales may vary, counted from the end, where the last is -1.
  int64_t scale_axis;
};

/// A primitive. Each is one constant, and nodes are told apart by its address.
struct Op {
  using Infer = Type (*)(const Node&);
  using Evaluate = void (*)(const Node&, Arguments arguments, Tensor& result);

  std::string_view name;
  /// Checks the inputs and attributes, and gives the result's type.
  Infer infer;
  /// The reference implementation. Tensors have their true lengths, and `result` arrives zeroed.
  Evaluate evaluate;
  Trait<Moves> moves;
  Trait<Axes> axes;
  Trait<Padding> padding;
  Trait<Gradient> gradient;
  Trait<Lowering> lowering;
  std::vector<QuantizedInput> quantized_inputs = {};
  /// Set for the ops that apply one of numerics/function.h.
  std::optional<Function> function = {};
  bool is_listed = list(this);

  /// Every op that can be evaluated. Each adds itself when the program starts.
  static std::vector<const Op*>& all() {
    static std::vector<const Op*> ops;
    return ops;
  }
  /// An op that only stands in a graph, and is never evaluated or lowered.
  static Op placeholder(std::string_view name, Infer infer = nullptr) {
    return {name, infer, nullptr, computes, Axes::fixed, ignores_padding, kEstimatedGradient, kOwnLowering};
  }

 private:
  static bool list(const Op* op) {
    if (op->evaluate != nullptr) all().push_back(op);
    return op->evaluate != nullptr;
  }
};

/// A graph input. The node's own inputs are the lengths of its bounded dimensions.
inline const Op kInput = Op::placeholder("input");
/// {input, axis, capacity}: the length that the caller gives for one axis of an input.
inline const Op kInputLength = Op::placeholder("input_length");
/// A length that is known before a run (ops/sizes.h), from {low} to {high}. It is (input length) {table}, or
/// (size, size) {function}, or (size) {function, constant}. A graph keeps these nodes first, and never prunes
/// them, since a type may name one that is no input of its node.
extern const Op kSize;
inline const Op kConstant = Op::placeholder("constant");

}  // namespace intaglio
