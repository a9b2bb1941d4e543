// Looks inside a compiled file by adding steps to its program. The file's own steps run unchanged.
#pragma once

#include "compiler/evaluate/judge.h"
#include "program/program.h"

namespace intaglio {

/// Adds inputs and outputs to a program, and steps between those that it has.
class ProgramEditor {
 public:
  explicit ProgramEditor(const Model& model);

  /// The model's program. Callers may change only the names of its outputs.
  Program program;
  std::span<const std::byte> constants;

  /// Each returns a view of the whole new tensor, with the lengths of `like`. An output is zero beyond them.
  View add_input(std::string name, const View& like);
  View add_output(std::string name, const View& like);
  /// Steps that are added at the same place run in the order in which they were added.
  void add_before(size_t step, Step added) { added_.emplace(step, std::move(added)); }
  void copy_before(size_t step, const View& from, const View& to);

  [[nodiscard]] Model finish() &&;

 private:
  std::multimap<size_t, Step> added_;
};

/// Turns `model` into a probe, for a `Judge` of the float graph that it was compiled from.
Model probe_of_file(const Model& model, const Graph& graph, const quantize::Criteria& criteria);

}  // namespace intaglio
