// The planner's structure, as the arguments that training must round.
//
// Rounding commutes with every op that only moves elements. So training leaves each tensor as it is, and
// gives a rounded copy to those calls that read codes once deployed. A rounding that no argument stands for
// is taken out of the structure.
#pragma once

#include "compiler/import/imported_model.h"
#include "compiler/quantize/structure/pins.h"
#include "frontends/torch/recording.h"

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
  /// The float graph with its boundaries. The nodes below are its.
  Graph graph;
  quantize::Pins pins;
  quantize::Structure structure;
  std::vector<Reading> readings;
  /// By call: the coded value that is its result, or that is fused with it.
  std::map<size_t, const Node*> results;
};

Layout lay_out(const Request& request, const ImportedModel& model, const Recording& recording);

}  // namespace intaglio::training
