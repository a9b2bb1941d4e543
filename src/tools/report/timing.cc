#include "tools/report/timing.h"

#include <chrono>
#include <random>

#include "program/fixed_inputs.h"
#include "runtime/executable.h"

namespace intaglio::report {
namespace {

Tensor made_up_input(const TensorSpec& spec) {
  Shape shape = spec.shape;
  for (size_t axis = 0; axis < spec.multiples.size(); ++axis)
    shape[axis] -= shape[axis] % std::max<int64_t>(spec.multiples[axis], 1);
  Tensor tensor(spec.dtype, shape);
  std::minstd_rand random;
  std::uniform_real_distribution<float> noise;
  if (spec.dtype == DType::f32) std::ranges::generate(tensor.values<float>(), [&] { return noise(random); });
  return tensor;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

TensorMap made_up_inputs(const Model& model) {
  TensorMap inputs = fixed_inputs_of(model.executable().container());
  for (const TensorSpec& spec : model.inputs()) inputs.try_emplace(spec.name, made_up_input(spec));
  return inputs;
}

Timing time_model(const Model& model, const TensorMap& inputs, const TimingOptions& options) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kMostRuns = 20000;
  Session session(model, options.threads);
  TensorMap outputs;
  session.run(inputs, outputs);

  std::vector<double> totals;
  std::vector<double> step_seconds(options.steps ? model.executable().program().steps.size() : 0);
  std::vector<std::vector<double>> step_history(step_seconds.size());
  for (double spent = 0;
       totals.size() < options.fewest_runs || (spent < options.seconds && totals.size() < kMostRuns);
       spent += totals.back()) {
    const auto start = Clock::now();
    session.run(inputs, outputs, step_seconds);
    totals.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    for (size_t step = 0; step < step_seconds.size(); ++step)
      step_history[step].push_back(step_seconds[step]);
  }
  std::ranges::transform(step_history, step_seconds.begin(), median);
  return {median(totals), std::ranges::min(totals), totals.size(), session.threads(), step_seconds};
}

}  // namespace intaglio::report
