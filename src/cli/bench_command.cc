#include <fmt/core.h>

#include <chrono>
#include <random>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/facts.h"
#include "report/results.h"
#include "runtime/executable.h"

namespace intaglio::cli {
namespace {

/// Noise for floats. Anything else stays zero, which is a valid index.
Tensor made_up_input(const TensorSpec& spec) {
  Tensor tensor(spec.dtype, spec.shape);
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

void bench_command(const BenchArguments& arguments) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kFewestRuns = 5;
  constexpr size_t kMostRuns = 20000;
  const Model model = Model::load(arguments.model);
  const Program& program = model.executable().program();
  Session session(model, arguments.threads);
  TensorMap inputs;
  for (const TensorSpec& spec : model.inputs()) inputs[spec.name] = made_up_input(spec);
  TensorMap outputs;
  session.run(inputs, outputs);

  std::vector<double> totals;
  std::vector<double> step_seconds(arguments.steps ? program.steps.size() : 0);
  std::vector<std::vector<double>> step_history(step_seconds.size());
  for (double spent = 0;
       totals.size() < kFewestRuns || (spent < arguments.seconds && totals.size() < kMostRuns);
       spent += totals.back()) {
    const auto start = Clock::now();
    session.run(inputs, outputs, step_seconds);
    totals.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    for (size_t step = 0; step < step_seconds.size(); ++step)
      step_history[step].push_back(step_seconds[step]);
  }

  if (arguments.steps) {
    std::ranges::transform(step_history, step_seconds.begin(), median);
    print(report::step_times_text(model, step_seconds) + '\n');
  }
  print(fmt::format("{:.3f} ms median, {:.3f} ms best, {:.1f} GMAC/s ({} runs, {}, {})\n",
                    median(totals) * 1e3, std::ranges::min(totals) * 1e3,
                    static_cast<double>(report::multiply_adds(program)) / median(totals) / 1e9, totals.size(),
                    model.executable().kernels().name, counted(session.threads(), "thread")));
}

}  // namespace intaglio::cli
