#pragma once

#include <string>
#include <vector>

namespace intaglio {

/// A Horizon BPU whose rules the plan must follow (docs/bpu.md). The compiled file still runs on the CPU.
struct Target {
  /// Such as "bayes-e" or "nash-m".
  std::string march;
  /// Node names. Nodes on the CPU stay in float. `on_bpu` is for operators that use the BPU only on request.
  std::vector<std::string> on_cpu;
  std::vector<std::string> on_bpu;
};

}  // namespace intaglio
