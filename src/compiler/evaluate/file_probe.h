// Looks inside a compiled file, by adding steps to its program. Its own steps run as they are.
#pragma once

#include "compiler/evaluate/judge.h"
#include "program/program.h"

namespace intaglio {

/// Adds inputs and outputs to a program, and steps between those that it has.
class ProgramEditor {
 public:
  explicit ProgramEditor(const Model& model);

  /// As it came. Only the names of its outputs may be changed.
  Program program;
  std::span<const std::byte> constants;

  /// Both give a view of all of it, with the lengths of `like`. An output has zeros beyond those.
  View add_input(std::string name, const View& like);
  View add_output(std::string name, const View& like);
  /// Steps that are added at one place run in that order.
  void add_before(size_t step, Step added) { added_.emplace(step, std::move(added)); }
  void copy_before(size_t step, const View& from, const View& to);

  [[nodiscard]] Model finish() &&;

 private:
  std::multimap<size_t, Step> added_;
};

/// The probe that runs `model`, for a judge of the float graph that it was compiled from.
Model probe_of_file(const Model& model, const Graph& graph, const quantize::Criteria& criteria);

}  // namespace intaglio
