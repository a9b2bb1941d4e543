// Where each node of a model runs, on a target that has a CPU beside its accelerator.
#pragma once

#include <functional>

#include "frontends/onnx/import.h"
#include "intaglio/quantization.hpp"

namespace intaglio {

enum class Device : uint8_t { accelerator, cpu, unknown };

struct Placement {
  std::string name;
  std::string op_type;
  Device device = Device::accelerator;
  /// The limit that the node breaks, or another reason why it is not known to run on the accelerator.
  std::string reason;
  /// The target's own runtime cannot run the node even on the CPU.
  bool is_unimplemented = false;
  /// Set if the node cannot read all of the target's precisions.
  std::optional<Precision> highest;
  /// The accelerator's subgraph that the node is in. A new one begins after each part that runs on the CPU.
  int subgraph = 0;
  /// The node does nothing, and so counts as being where its input is.
  bool is_removed = false;
  /// Set if the node cannot give all of the target's precisions.
  std::optional<Precision> highest_result;

  /// An unknown node counts as one on the accelerator.
  [[nodiscard]] bool is_on_chip() const { return device != Device::cpu; }
};

struct Placements {
  /// The nodes in execution order.
  std::vector<Placement> nodes;
  /// The index in `nodes` for each node's name.
  std::map<std::string, size_t> places;
  /// How many nodes are left out because they compute only constants.
  int64_t folded = 0;
  /// How many tensors go from the accelerator to the CPU or back.
  int64_t crossings = 0;

  /// The placement of the first ONNX node that the primitive came from. Null if there is none.
  [[nodiscard]] const Placement* of(const Node& primitive) const;
};

/// Asks `place` about each node that computes more than constants, and finds the subgraphs.
Placements place_nodes(const onnx::SourceModel& model, const onnx::ModelFacts& facts,
                       const std::function<Placement(const onnx::SourceNode&)>& place);

}  // namespace intaglio
