#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::onnx {

/// One result of an If whose boolean scalar `condition` comes with the data. Both branches have been
/// computed. They may differ in the length of one axis, as where a detector guards against having no boxes.
Node* choose_branch(Node* condition, Node* if_true, Node* if_false);

}  // namespace intaglio::onnx
