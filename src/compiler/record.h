#pragma once

#include "compiler/findings.h"
#include "compiler/input_uses.h"

namespace intaglio {

/// What a `Compilation` keeps besides its model.
struct CompileRecord {
  /// As it was lowered.
  Graph graph;
  /// Without the callback.
  CompileOptions options;
  /// Empty unless the compiler chose scales.
  Findings findings;
  /// One sample to time the model on, if there were any.
  TensorMap example;
  /// What `save_plan` and `save_statistics` write. Empty unless the compiler chose scales.
  std::string plan_text;
  std::vector<std::byte> statistics_file;
  std::map<std::string, InputUse> input_uses;
};

}  // namespace intaglio
