#include "compiler/quantize/learn/deviations.h"

#include <cmath>

#include "compiler/lower/build.h"
#include "support/moments.h"

namespace intaglio::quantize {
namespace {

constexpr size_t kDeviationSamples = 16;

}  // namespace

std::map<size_t, std::vector<double>> measure_deviations(const Graph& graph, const std::set<size_t>& layers,
                                                         const Judge& judge) {
  if (layers.empty()) return {};
  Graph probe = graph.clone();
  probe.clear_outputs();
  std::map<size_t, std::vector<RunningMoments>> moments;
  for (const size_t id : layers) {
    probe.add_output(text(id), probe.nodes()[id]);
    moments[id].resize(probe.nodes()[id]->shape().back());
  }
  probe.prune();
  Session session(build_model(probe), judge.threads());
  judge.for_each_sample("measuring the layers", kDeviationSamples, [&](const PassItem&, TensorMap& sample) {
    const TensorMap results = run_on(session, sample);
    for (auto& [id, channels] : moments) {
      const std::span values = results.at(text(id)).values<float>();
      for (size_t first = 0; first < values.size(); first += channels.size()) {
        for (size_t channel = 0; channel < channels.size(); ++channel) {
          if (std::isfinite(values[first + channel])) channels[channel].add(values[first + channel]);
        }
      }
    }
  });
  std::map<size_t, std::vector<double>> deviations;
  for (const auto& [id, channels] : moments)
    std::ranges::transform(channels, std::back_inserter(deviations[id]), &RunningMoments::deviation);
  return deviations;
}

}  // namespace intaglio::quantize
