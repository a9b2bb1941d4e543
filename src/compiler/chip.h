// What planning for one of Horizon's BPUs asks of the planner.
#pragma once

#include "intaglio/compiler.hpp"
#include "quantize/pins.h"
#include "targets/placement.h"

namespace intaglio {

/// Spells the march as usual, and sets the options that it implies.
void adopt_target(CompileOptions& options);

class Chip {
 public:
  Chip(const targets::March& march, targets::Placements placements);

  [[nodiscard]] const targets::March& march() const { return *march_; }
  [[nodiscard]] const targets::Placements& placements() const { return placements_; }

  /// Where the chip rounds between the operators that it runs.
  [[nodiscard]] std::set<quantize::Edge> boundaries(const Graph& graph) const;
  /// Keeps the CPU's layers in float, and in int8 whatever an operator without int16 reads.
  void constrain(const Graph& graph, quantize::Pins& pins) const;

 private:
  /// That of the first of the user's nodes whose work the node does. Null if there is none.
  [[nodiscard]] const targets::Placement* placement_of(const Node& node) const;

  const targets::March* march_;
  targets::Placements placements_;
  std::map<std::string, size_t> by_name_;
};

}  // namespace intaglio
