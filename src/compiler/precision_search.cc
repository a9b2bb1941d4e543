#include "compiler/precision_search.h"

#include <cmath>
#include <numeric>

#include "quantize/costs.h"
#include "quantize/promotions.h"

namespace intaglio {
namespace {

std::vector<quantize::Promotion> list_promotions(const Graph& graph, const quantize::Structure& structure,
                                                 const std::vector<bool>& free,
                                                 const std::map<Precision, Sensitivity>& sensitivity) {
  std::vector<std::vector<quantize::Tradeoff>> tradeoffs(free.size());
  for (const Precision precision : {Precision::int8, Precision::int16, Precision::float32}) {
    const std::vector<double> costs = quantize::group_costs(graph, structure, precision);
    for (size_t group = 0; group < free.size(); ++group) {
      const double error = precision == Precision::float32 ? 0 : sensitivity.at(precision).groups[group];
      if (free[group]) tradeoffs[group].push_back({precision, error, costs[group]});
    }
  }
  return quantize::rank_promotions(tradeoffs);
}

std::string reason_for(const quantize::Promotion& promotion) {
  const std::string_view before = quantize::name_of(promotion.from.precision);
  if (promotion.from.error == 0) return text("the outputs missed the target with it in ", before);
  return text("promoted to meet the target: in ", before, " it alone would leave the outputs at about ",
              static_cast<int>(std::clamp(decibels_of(promotion.from.error), -999.0, 999.0) + 0.5), " dB");
}

}  // namespace

Verdict search_precisions(const Graph& graph, quantize::Plan& plan, const std::vector<bool>& free,
                          const std::map<Precision, Sensitivity>& sensitivity, const Judge& judge,
                          double target_decibels, const Verdict& verdict) {
  const std::vector<quantize::Promotion> promotions =
      list_promotions(graph, plan.structure, free, sensitivity);
  const std::vector<quantize::GroupChoice> unpromoted = plan.groups;
  const auto promote = [&](size_t count) {
    plan.groups = unpromoted;
    for (const quantize::Promotion& step : std::span(promotions).first(count))
      plan.groups[step.group] = {step.to.precision, reason_for(step)};
  };
  std::map<size_t, Verdict> verdicts = {{0, verdict}};
  const auto verdict_on = [&](size_t count) -> const Verdict& {
    promote(count);
    if (!verdicts.contains(count))
      verdicts[count] = judge.measure(quantize::rebuild(graph, plan), "choosing precisions");
    return verdicts[count];
  };
  verdict_on(0);

  // With every group free, the last promotion leaves the float model, which needs no measuring.
  if (std::ranges::count(free, false) > 0) {
    const double best = verdict_on(promotions.size()).worst().decibels;
    if (best < target_decibels) target_decibels = best - 1;
  }
  size_t fewest = 0;
  for (size_t enough = promotions.size(); fewest < enough;) {
    const size_t middle = std::midpoint(fewest, enough);
    if (verdict_on(middle).worst().decibels >= target_decibels) {
      enough = middle;
    } else {
      fewest = middle + 1;
    }
  }
  return verdict_on(fewest);
}

}  // namespace intaglio
