#pragma once

#include <string>
#include <vector>

namespace intaglio {

/// One of Horizon's BPUs, to plan within its rules. The file still runs on the CPU. docs/bpu.md has the
/// rules.
struct Target {
  /// Such as "bayes-e" or "nash-m".
  std::string march;
  /// Names of nodes. Those on the CPU stay in float. `on_bpu` is for operators that go there only when asked.
  std::vector<std::string> on_cpu;
  std::vector<std::string> on_bpu;
};

}  // namespace intaglio
