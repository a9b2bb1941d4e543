// The planner's structure, as the arguments that training must round.
//
// Rounding commutes with every op that only moves elements. So training leaves each tensor as it is, and
// gives a rounded copy to those calls that read codes once deployed. A rounding that no argument stands for
// is taken out of the structure.
#pragma once

#include "compiler/record.h"
#include "training/recording.h"

namespace intaglio::training {

/// An argument that is read as codes.
struct Reading {
  Argument argument;
  /// The coded value that holds its elements.
  const Node* value;
  /// As in a `Label`. Absent for a layer's input, whose value has its channels last.
  std::optional<Shape> order;
  /// The number of the scale of each entry along `axis` of the argument, or of each of a layer's channels.
  std::vector<int> scales;
  std::optional<int64_t> axis;
};

struct Layout {
  quantize::Structure structure;
  std::vector<Reading> readings;
  /// By call: the coded value that is its result, or that is fused with it.
  std::map<size_t, const Node*> results;
};

/// Adds boundaries to the record's float graph, and constraints to its pins.
Layout lay_out(CompileRecord& record, const Recording& recording);

}  // namespace intaglio::training
