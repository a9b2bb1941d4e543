#pragma once

#include "compiler/ir/node.h"

namespace intaglio::onnx {

/// A normalized tensor, and its statistics with the reduced axes kept.
struct Normalized {
  Node* values;
  /// Null where no mean was removed.
  Node* mean;
  Node* inverse_deviation;
};

/// Normalizes to a mean of 0 and a variance of 1.
Normalized standardize(Node* x, const Shape& axes, float epsilon);
/// Normalizes to a mean square of 1.
Normalized divide_by_rms(Node* x, const Shape& axes, float epsilon);

/// log(sum(exp(shifted))) along an axis whose maximum is 0.
Node* log_of_exponentials(Node* shifted, int64_t axis);

}  // namespace intaglio::onnx
