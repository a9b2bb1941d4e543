#include "compiler/calibrate.h"

#include "compiler/build.h"

namespace intaglio {
namespace {

/// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& items) {
  const size_t named = std::min<size_t>(items.size(), 5);
  return text(join(std::span(items).first(named), ", "),
              named < items.size() ? text(", and ", items.size() - named, " more") : "");
}

struct Observations {
  quantize::Statistics statistics;
  /// The ids of the lengths that were 0 in every sample.
  std::set<size_t> always_zero;
};

Observations observe(const Graph& graph, const quantize::Structure& structure, const SamplePass& pass) {
  Observations seen;
  for (const Node* node : graph.nodes()) {
    for (const int64_t axis : node->type.bounded_axes())
      seen.always_zero.insert(node->type.dim(axis).length->id);
  }
  std::vector<size_t> computed;
  for (const size_t id : structure.rounded) {
    const Node& node = *graph.nodes()[id];
    if (node.is_constant()) {
      seen.statistics[id].observe(*node.value, structure.coded.at(id).axis);
    } else {
      computed.push_back(id);
    }
  }
  Graph observed = graph.clone();
  observed.clear_outputs();
  for (const size_t id : computed) observed.add_output(text(id), observed.nodes()[id]);
  for (const size_t id : seen.always_zero) observed.add_output(text(id), observed.nodes()[id]);
  observed.prune();

  Session session(build_model(observed), pass.threads);
  TensorMap values;
  pass.for_each("calibrating", [&](size_t index) {
    with_context(text("sample ", quote(pass.samples.name(index))),
                 [&, inputs = pass.samples.read(index)] { session.run(inputs, values); });
    for (const size_t id : computed)
      seen.statistics[id].observe(values.at(text(id)), structure.coded.at(id).axis);
    std::erase_if(seen.always_zero, [&](size_t id) { return values.at(text(id)).values<int64_t>()[0] > 0; });
  });
  return seen;
}

/// The kernels that calibration never reached, or that would read codes of a value that it never reached.
std::set<size_t> find_unreached(const Graph& graph, const quantize::Structure& structure,
                                const std::set<size_t>& always_zero) {
  std::vector<bool> unseen(graph.nodes().size());
  std::set<size_t> kernels;
  for (const Node* node : graph.nodes()) {
    unseen[node->id] = std::ranges::any_of(node->type.bounded_axes(),
                                           [&](int64_t axis) {
                                             return always_zero.contains(node->type.dim(axis).length->id);
                                           }) ||
                       std::ranges::any_of(quantize::moved_inputs(*node),
                                           [&](const Node* input) { return unseen[input->id]; });
    if (structure.kernels.contains(node->id) && unseen[node->input(0)->id]) kernels.insert(node->id);
  }
  return kernels;
}

void note_non_finite(const Graph& graph, const quantize::Statistics& statistics,
                     std::vector<std::string>& notes) {
  std::vector<std::string> tensors;
  for (const auto& [id, seen] : statistics) {
    const Node& node = *graph.nodes()[id];
    if (seen.non_finite == 0 || node.is_constant()) continue;
    tensors.push_back(
        text(seen.non_finite, " in ", node.name.empty() ? describe_sources(node) : quote(node.name)));
  }
  if (!tensors.empty())
    notes.push_back("calibration met infinities or NaN, and left them out of the ranges: " +
                    some_of(tensors));
}

}  // namespace

Calibrated calibrate(const Graph& graph, const SamplePass& pass, std::vector<std::string>& notes) {
  quantize::Structure structure = quantize::plan_structure(graph);
  Observations seen = observe(graph, structure, pass);
  if (const std::set<size_t> unreached = find_unreached(graph, structure, seen.always_zero);
      !unreached.empty()) {
    std::vector<std::string> layers(unreached.size());
    std::ranges::transform(unreached, layers.begin(),
                           [&](size_t id) { return describe_sources(*graph.nodes()[id]); });
    notes.push_back(text("calibration never reached ", some_of(layers),
                         ", as a selection or an input was empty in every sample, so ",
                         "that part stays in float. Add samples that reach it"));
    structure = quantize::plan_structure(graph, unreached);
    seen = observe(graph, structure, pass);
  }
  note_non_finite(graph, seen.statistics, notes);
  return {std::move(structure), std::move(seen.statistics)};
}

}  // namespace intaglio
