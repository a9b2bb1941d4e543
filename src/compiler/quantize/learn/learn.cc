// The work is bounded in samples and multiply-adds and never in seconds, so that the file does not depend on
// the machine.
#include "compiler/quantize/learn/learn.h"

#include "compiler/ops/matrix.h"
#include "compiler/quantize/learn/bias_correction.h"
#include "compiler/quantize/learn/range_methods.h"
#include "compiler/quantize/search/confidence.h"

namespace intaglio::quantize {
namespace {

bool has_learnable_ranges(const LearningTask& task, const Plan& plan) {
  return std::ranges::any_of(plan.structure.rounded, [&](size_t id) {
    const int number = plan.structure.coded.at(id).scales[0];
    return plan.groups[plan.structure.groups[number]].precision == task.precision &&
           plan.codings.at(task.precision).params[number].is_learnable;
  });
}

bool learns_biases(const LearningTask& task, const Plan& plan) {
  return task.options.rounding != Rounding::nearest &&
         !plan.codings.at(task.precision).types.has_fixed_biases;
}

SamplePass within_disk_budget(const Graph& graph, const SamplePass& samples) {
  constexpr int64_t kMostElements = int64_t{1} << 30;
  constexpr int64_t kFewestSamples = 32;
  int64_t elements = 1;
  for (const Node* input : graph.inputs()) elements += input->size();
  for (const GraphOutput& output : graph.outputs()) elements += output.value->size();
  return samples.at_most(std::max(kMostElements / elements, kFewestSamples));
}

size_t descent_steps(const LearningTask& task) {
  constexpr size_t kSteps = 400;
  // A larger model would take many minutes, where a few promotions do as well.
  constexpr int64_t kMostMultiplyAdds = int64_t{1} << 31;
  if (task.options.effort != Effort::medium) return task.options.effort == Effort::high ? 4 * kSteps : 0;
  int64_t multiply_adds = 0;
  for (const Node* node : task.graph.nodes()) multiply_adds += ops::multiply_adds(*node);
  return task.may_promote && multiply_adds > kMostMultiplyAdds ? 0 : kSteps;
}

/// Whether an output that the rare samples decide has paid for the others' gain, as by clipping a large
/// object.
bool sacrifices_an_output(const Verdict& before, const Verdict& after, double aim) {
  constexpr double kMostLoss = 1;
  return !std::ranges::equal(before.outputs, after.outputs,
                             [&](const OutputError& was, const OutputError& is) {
                               return is.decibels >= std::min(was.decibels - kMostLoss, aim);
                             });
}

bool keep_if_better(const LearningTask& task, Coding candidate, bool with_biases, Plan& plan,
                    Verdict& verdict) {
  Coding& coding = plan.codings.at(task.precision);
  Coding before = std::exchange(coding, std::move(candidate));
  if (with_biases) learn_biases(task.graph, task.samples.learning, task.precision, plan);
  Verdict found = task.judge.measure(rebuild(task.graph, plan), "measuring the error");
  const bool loses_target = verdict.decibels() >= task.target && found.decibels() < task.target;
  // A smaller gain than this half a dB may be chance, and is not worth the headroom that it costs.
  constexpr double kMostErrorLeft = 0.89;
  const bool is_better = found.total_error() < kMostErrorLeft * verdict.total_error() && !loses_target &&
                         !sacrifices_an_output(verdict, found, task.aim + kMostMarginForLearning);
  if (is_better) {
    verdict = std::move(found);
  } else {
    coding = std::move(before);
  }
  return is_better;
}

/// Tries the ranges with their descended biases, with measured ones, and with neither.
bool keep_ranges(const LearningTask& task, Descended found, Plan& plan, Verdict& verdict) {
  Coding plain = task.recode(std::move(found.ranges));
  bool is_kept = false;
  if (!found.bias_shifts.empty()) {
    Coding shifted = plain;
    shifted.take_descended_shifts(std::move(found.bias_shifts));
    is_kept = keep_if_better(task, std::move(shifted), false, plan, verdict);
  }
  is_kept |= learns_biases(task, plan) && keep_if_better(task, plain, true, plan, verdict);
  return is_kept || keep_if_better(task, std::move(plain), false, plan, verdict);
}

}  // namespace

bool learn(const LearningTask& task, Plan& plan, Verdict& verdict) {
  if (task.options.effort == Effort::none || task.samples.held_out_samples == 0 ||
      !has_learnable_ranges(task, plan))
    return false;
  // A precision that the user has fixed gets all that learning can give.
  const auto goes_on = [&](double aim) { return !task.may_promote || verdict.decibels() < aim; };
  if (const Coding& first = plan.codings.at(task.precision);
      learns_biases(task, plan) && first.bias_shifts.empty())
    keep_if_better(task, first, true, plan, verdict);
  if (!goes_on(task.aim)) return false;

  const Judge teacher(task.graph, within_disk_budget(task.graph, task.samples.learning));
  // A descended bias also makes up for the layers before it, so it would be wrong once those were promoted.
  // It fits their rounded weights too, which new ranges would change if each channel had its own.
  const bool moves_biases = learns_biases(task, plan) && !task.may_promote &&
                            task.options.activation_scales == ActivationScales::per_tensor;
  const RangeProblem problem{task.graph, plan, task.precision, task.options.symmetric, teacher, moves_biases};
  bool has_learned = keep_ranges(task, {.ranges = search_ranges(problem)}, plan, verdict);
  if (const size_t steps = descent_steps(task); steps > 0 && goes_on(task.aim + kMostMarginForLearning))
    has_learned |= keep_ranges(task, descend(problem, steps), plan, verdict);
  return has_learned;
}

bool replace_stale_shifts(const LearningTask& task, Plan& plan, Verdict& verdict) {
  return plan.codings.contains(task.precision) && plan.codings.at(task.precision).has_descended_shifts &&
         keep_if_better(task, task.recode({}), true, plan, verdict);
}

}  // namespace intaglio::quantize
