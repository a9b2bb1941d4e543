// A model that carries a state from frame to frame: an output of one run is an input of the next.
#pragma once

#include <set>

#include "compiler/evaluate/sample_pass.h"
#include "compiler/ir/graph.h"

namespace intaglio {

struct Loop {
  /// By the name of an output, the input that it feeds.
  std::map<std::string, std::string> feedback;
  /// For each sample, whether it takes its state from the one before.
  std::vector<bool> continues;
  /// The pairs in `feedback`, and any that look like a state though the samples show no loop.
  std::map<std::string, std::string> states;
  /// Whether the states are all zeros in every sample, as they also are if the input is simply unused.
  bool has_blank_samples = false;

  [[nodiscard]] bool feeds(const std::string& input) const {
    return std::ranges::any_of(feedback, [&](const auto& pair) { return pair.second == input; });
  }
};

/// Throws unless each output exists, and has the type and shape of its input.
void check_feedback(const Graph& graph, const std::map<std::string, std::string>& feedback);

/// Uses the `given` pairs, or else infers them from the graph, the names and the samples.
Loop find_loop(const Graph& graph, const SamplePass& all, const std::map<std::string, std::string>& given);

/// Runs the float model in the loop, and stores in each sample the state that reaches it.
void put_states_into(SampleSet& samples, const Model& in_float, const SamplePass& all, const Loop& loop);

}  // namespace intaglio
