// Writes a plan into the float graph as marks, which are nodes and so survive the rewrites of an export.
#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio::exports {

/// {type, scale, zero_point}: the value after fake quantization to uint8, int8 or int16. With float32 the
/// mark only tells that the reader stays in float.
extern const Op kMark;

/// (x, weights, biases, scales), with the attributes of `ops::kConv`. The weights are codes, with a scale for
/// each output.
extern const Op kCodedConv;

/// The attribute of a convolution whose weights are still floats, but are planned as int16.
inline constexpr char kHasInt16Weights[] = "has_int16_weights";

enum class Weights : uint8_t {
  exact,
  rounded,  ///< Floats that have the values of the codes.
  coded,
};

/// The plan must have per-tensor scales, except for a camera's pixels. With `symmetric`, codes are signed.
Graph mark_plan(const Graph& graph, const quantize::Plan& plan, bool symmetric, Weights weights);

/// The input of a mark, or the value itself if it is no mark.
inline Node* unmarked(Node* value) { return value->is(kMark) ? value->input(0) : value; }

}  // namespace intaglio::exports
