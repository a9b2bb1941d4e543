// Choosing between two results in each run, where both have been computed.
#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// `condition` is a boolean scalar. Tensors may differ in the length of one axis, as where a detector guards
/// against having no boxes. Sequences may differ in their number of items.
Value choose(Node* condition, const Value& if_true, const Value& if_false);

}  // namespace intaglio::onnx
