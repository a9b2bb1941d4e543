#include "compiler/calibrate.h"

#include "compiler/build.h"

namespace intaglio {

quantize::Statistics calibrate(const Graph& graph, const quantize::Structure& structure,
                               const SamplePass& pass) {
  Graph observed = graph.clone();
  observed.clear_outputs();
  for (const size_t id : structure.rounded) observed.add_output(text(id), observed.nodes()[id]);
  observed.prune();

  Session session(build_model(observed), pass.threads);
  TensorMap values;
  quantize::Statistics statistics;
  pass.for_each("calibrating", [&](size_t index) {
    with_context(text("sample ", quote(pass.samples.name(index))),
                 [&, inputs = pass.samples.read(index)] { session.run(inputs, values); });
    for (const size_t id : structure.rounded)
      statistics[id].observe(values.at(text(id)), structure.coded.at(id).axis);
  });
  return statistics;
}

void note_oddities(const Graph& graph, const quantize::Statistics& statistics,
                   std::vector<std::string>& notes) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> tensors;
  for (const auto& [id, seen] : statistics) {
    const Node& node = *graph.nodes()[id];
    if (seen.non_finite == 0 || node.is_constant()) continue;
    tensors.push_back(
        text(seen.non_finite, " in ", node.name.empty() ? describe_sources(node) : quote(node.name)));
  }
  if (tensors.empty()) return;
  const size_t named = std::min(tensors.size(), kMostNamed);
  notes.push_back(
      text("calibration met infinities or NaN, and left them out of the ranges: ",
           join(std::span(tensors).first(named), ", "),
           named < tensors.size() ? text(", and some in ", tensors.size() - named, " more tensors") : ""));
}

}  // namespace intaglio
