// Translates the planner's structure into the arguments that training must round.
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
  /// The order of the axes, as in a `Label`. A layer's input has none, since its value has its channels last.
  std::optional<Shape> order;
  /// The number of the scale of each entry along `axis` of the argument, or of each of a layer's channels.
  std::vector<int> scales;
  std::optional<int64_t> axis;
};

struct Layout {
  /// The float graph with its boundaries. It owns the nodes that the other members point to.
  Graph graph;
  quantize::Pins pins;
  quantize::Structure structure;
  std::vector<Reading> readings;
  /// By the call's index: the coded value that is the call's result, or that the result is fused into.
  std::map<size_t, const Node*> results;
};

Layout lay_out(const Request& request, const ImportedModel& model, const Recording& recording);

}  // namespace intaglio::training
