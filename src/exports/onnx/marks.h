// A plan as marks in the float graph, which then survive the rewrites of an export.
#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio::exports {

/// {type, scale, zero_point}: the value as it is after rounding to uint8, int8 or int16. With float32 it only
/// tells that the reader stays in float.
extern const Op kMark;

/// (x, weights, biases, scales), with the attributes of `ops::kConv`. The weights are codes, with a scale for
/// each output.
extern const Op kCodedConv;

/// An attribute of a convolution with exact weights.
inline constexpr char kHasInt16Weights[] = "has_int16_weights";

enum class Weights : uint8_t { exact, coded };

/// The plan has one scale for each tensor, apart from a camera's pixels. With `symmetric`, bytes are signed.
Graph mark_plan(const Graph& graph, const quantize::Plan& plan, bool symmetric, Weights weights);

/// The value, or what it marks.
inline Node* unmarked(Node* value) { return value->is(kMark) ? value->input(0) : value; }

}  // namespace intaglio::exports
