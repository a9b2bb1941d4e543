#include <random>

#include "compiler/evaluate/error_meter.h"
#include "compiler/lower/build.h"
#include "compiler/quantize/calibration/samples.h"

namespace intaglio {
namespace {

constexpr size_t kTrials = 8;
/// This SQNR is far above any target, and 70 dB under what a well-conditioned model has.
constexpr double kLeastDecibels = 50;

/// Moves each float64 by a few of float32's last bits.
TensorMap perturbed(TensorMap inputs, std::minstd_rand& random) {
  for (auto& [name, input] : inputs) {
    if (input.dtype() != DType::f64) continue;
    for (double& value : input.values<double>())
      value *= 1 + (static_cast<double>(random() % 4) - 1.5) * 0x1p-22;
  }
  return inputs;
}

}  // namespace

void check_float64_digits(const Graph& graph, const SampleSet* samples, const std::string& node,
                          int threads) {
  const std::string cause = text(
      node, " works on an input's values in float64, but Intaglio computes in float32, with about 7 digits");
  if (samples == nullptr) {
    fail(ErrorKind::unsupported, cause,
         ". Give samples with --calib to measure whether those are enough, or export the model in float32.");
  }
  Session session(build_model(graph), threads);
  std::minstd_rand random;
  std::map<std::string, ErrorMeter> meters;
  for (size_t trial = 0; trial < kTrials; ++trial) {
    const TensorMap inputs = samples->check(trial * samples->size() / kTrials).tensors;
    const TensorMap moved = session.run(perturbed(inputs, random));
    for (const auto& [name, output] : session.run(inputs)) meters[name].add(output, moved.at(name));
  }
  for (const auto& [name, meter] : meters) {
    if (meter.result(name).decibels < kLeastDecibels) {
      fail(ErrorKind::unsupported, cause, ", and on the samples output ", quote(name),
           " depends on more. Subtract large offsets before the model.");
    }
  }
}

}  // namespace intaglio
