#pragma once

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

/// Joins the items, of which there is at least one, along a new axis.
Node* stacked(const Sequence& sequence, int64_t axis);

}  // namespace intaglio::onnx
