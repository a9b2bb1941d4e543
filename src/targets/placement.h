// Where each node of a model would run on a chip.
#pragma once

#include "intaglio/target.hpp"
#include "targets/march.h"

namespace intaglio::targets {

enum class Device : uint8_t { bpu, cpu, unknown };

/// "BPU", "CPU" or "unknown".
std::string_view name_of(Device device);

struct Placement {
  std::string name;
  std::string op_type;
  Device device = Device::bpu;
  /// The limit that it breaks, or why else it is not known to be on the BPU.
  std::string reason;
  /// The vendor's runtime cannot run it even on the CPU.
  bool is_unimplemented = false;
  /// Which stretch of the BPU's work it is in. Each begins after the CPU has had a turn.
  int subgraph = 0;

  /// An unknown node counts as one on the BPU.
  [[nodiscard]] bool is_on_chip() const { return device != Device::cpu; }
};

struct Placements {
  /// In the order in which they run.
  std::vector<Placement> nodes;
  /// How many more nodes compute only constants.
  int64_t folded = 0;
  /// How many tensors go from the BPU to the CPU or back.
  int64_t crossings = 0;
};

/// Throws if the target names a node that the model lacks.
Placements place_nodes(const onnx::SourceModel& model, const onnx::ModelFacts& facts, const Target& target);

}  // namespace intaglio::targets
