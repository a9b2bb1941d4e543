#include <fmt/core.h>

#include "runtime/executable.h"
#include "tools/cli/commands.h"
#include "tools/report/facts.h"
#include "tools/report/results.h"
#include "tools/report/timing.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {

void bench_command(const BenchArguments& arguments) {
  const Model model = Model::load(arguments.model);
  const report::Timing timing = report::time_model(
      model, report::made_up_inputs(model),
      {.threads = arguments.threads, .seconds = arguments.seconds, .steps = arguments.steps});
  const auto multiply_adds = static_cast<double>(report::multiply_adds(model.executable().program()));

  if (arguments.steps) print(report::step_times_text(model, timing.step_seconds) + '\n');
  print(fmt::format("{:.3f} ms median, {:.3f} ms best, {:.1f} GMAC/s ({} runs, {}, {})\n",
                    timing.median_seconds * 1e3, timing.best_seconds * 1e3,
                    multiply_adds / timing.median_seconds / 1e9, timing.runs,
                    model.executable().kernels().name, counted(timing.threads, "thread")));
}

}  // namespace intaglio::cli
