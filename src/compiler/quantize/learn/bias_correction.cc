#include "compiler/quantize/learn/bias_correction.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "compiler/lower/build.h"
#include "compiler/ops/ops.h"
#include "compiler/quantize/coder.h"

namespace intaglio::quantize {

namespace {

constexpr size_t kBiasSamples = 48;

/// For each output channel of a kernel, its mean error in each sample.
using MeanErrors = std::vector<std::vector<float>>;

/// Builds a model that gives each kernel's error, under the kernel's id.
Model build_probe(const Graph& graph, const Structure& structure, const Coding& coding,
                  const std::map<size_t, MeanErrors>& kernels) {
  Graph probe = graph.clone();
  probe.clear_outputs();
  IntegerCoder coder(structure, coding);
  for (const size_t id : std::views::keys(kernels)) {
    Node* kernel = probe.nodes()[id];
    Node* codes = coder.encode(kernel->input(0), structure.coded.at(kernel->input(0)->id));
    probe.add_output(text(id), ops::sub(coder.multiply(codes, *kernel), kernel));
  }
  probe.prune();
  return build_model(probe);
}

void add_sample(const Tensor& errors, MeanErrors& means) {
  const auto channels = static_cast<size_t>(errors.shape().back());
  const std::span values = errors.values<float>();
  std::vector<double> sums(channels);
  for (size_t first = 0; first < values.size(); first += channels) {
    for (size_t channel = 0; channel < channels; ++channel) sums[channel] += values[first + channel];
  }
  means.resize(channels);
  for (size_t channel = 0; channel < channels && !values.empty(); ++channel) {
    const auto mean = static_cast<float>(sums[channel] / static_cast<double>(values.size()) * channels);
    if (std::isfinite(mean)) means[channel].push_back(mean);
  }
}

/// A plain mean would follow the few samples that clip hard, and so bias all the others.
double interquartile_mean(std::vector<float> values) {
  std::ranges::sort(values);
  const std::span middle =
      std::span(values).subspan(values.size() / 4, values.size() - values.size() / 4 * 2);
  return std::accumulate(middle.begin(), middle.end(), 0.0) / std::max<double>(std::ssize(middle), 1);
}

}  // namespace

void learn_biases(const Graph& graph, const SamplePass& samples, Precision precision, Plan& plan) {
  Coding& coding = plan.codings.at(precision);
  std::map<size_t, MeanErrors> by_kernel;
  for (const size_t id : plan.structure.kernels) {
    if (plan.precision_of_layer(*graph.nodes()[id]) == precision) by_kernel[id];
  }
  if (by_kernel.empty()) return;
  samples.at_most(kBiasSamples)
      .run("learning the biases", build_probe(graph, plan.structure, coding, by_kernel),
           [&](size_t /*place*/, const TensorMap& /*inputs*/, const TensorMap& found) {
             for (auto& [id, means] : by_kernel) add_sample(found.at(text(id)), means);
           });
  BiasShifts shifts;
  for (auto& [id, means] : by_kernel) {
    for (std::vector<float>& channel : means)
      shifts[id].push_back(-static_cast<float>(interquartile_mean(std::move(channel))));
  }
  coding.shift_biases(std::move(shifts));
}

}  // namespace intaglio::quantize
