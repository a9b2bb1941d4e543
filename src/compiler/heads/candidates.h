// Each detector's outputs, brought to one form.
#pragma once

#include "compiler/heads/head.h"
#include "compiler/ir/graph.h"
#include "numerics/framing.h"

namespace intaglio::heads {

/// Each value has a row for each candidate, and is in the input's pixels.
struct Candidates {
  /// Left, top, right and bottom.
  Node* boxes = nullptr;
  /// A column for each class. If `classes` is set, this is only a list, of the scores of those classes.
  Node* scores = nullptr;
  Node* classes = nullptr;
  /// The keypoints or the mask coefficients, if there are any.
  Node* extras = nullptr;
  /// [coefficient][height][width], for a model that gives masks.
  Node* prototypes = nullptr;
  /// Whether an object may have several boxes, of which NMS must choose one.
  bool has_duplicates = true;
  /// It is 0 where the outputs do not show it.
  int64_t class_count = 0;
};

/// The outputs have no batch axis. Throws if they do not have the head's shapes.
Candidates candidates_of(const Head& head, std::span<Node* const> outputs, Extent input);

}  // namespace intaglio::heads
