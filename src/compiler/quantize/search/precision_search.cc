#include "compiler/quantize/search/precision_search.h"

#include <cmath>
#include <numeric>

#include "compiler/quantize/search/costs.h"
#include "compiler/quantize/search/promotions.h"

namespace intaglio {
namespace {

std::vector<quantize::Promotion> list_promotions(const Graph& graph, const TargetDescription& target,
                                                 const quantize::Plan& plan,
                                                 const std::vector<Precision>& highest,
                                                 const std::map<Precision, Sensitivity>& sensitivity) {
  std::vector<std::vector<quantize::Tradeoff>> tradeoffs(highest.size());
  std::vector<Precision> ladder = {target.lowest()};
  while (ladder.back() != Precision::float32) ladder.push_back(target.above(ladder.back()));
  for (const Precision precision : ladder) {
    const std::vector<double> costs = quantize::group_costs(graph, plan.structure, target.costs(precision));
    for (size_t group = 0; group < highest.size(); ++group) {
      if (precision == Precision::int16 && plan.structure.is_attention(static_cast<int>(group))) continue;
      const double error = precision == Precision::float32 ? 0 : sensitivity.at(precision).groups[group];
      if (precision >= plan.groups[group].precision && precision <= highest[group])
        tradeoffs[group].push_back({precision, error, costs[group]});
    }
  }
  return quantize::rank_promotions(tradeoffs);
}

std::string reason_for(const quantize::Promotion& promotion) {
  const std::string_view before = quantize::name_of(promotion.from.precision);
  if (promotion.from.error == 0) return text("the outputs missed the target with it in ", before);
  return text("promoted to meet the target: in ", before, " it alone would leave the outputs at about ",
              std::lround(std::clamp(decibels_of(promotion.from.error), -999.0, 999.0)), " dB");
}

/// Measures a plan with prefixes of a ranked list of promotions, each at most once.
class Search {
 public:
  Search(const Graph& graph, quantize::Plan& plan, const Judge& judge,
         std::vector<quantize::Promotion> promotions, const Verdict& verdict)
      : graph_(graph),
        plan_(plan),
        judge_(judge),
        unpromoted_(plan.groups),
        promotions_(std::move(promotions)),
        verdicts_{{0, verdict}} {}

  [[nodiscard]] size_t size() const { return promotions_.size(); }

  /// Applies the first `count` promotions to the plan, and measures it.
  const Verdict& verdict_on(size_t count) {
    plan_.groups = unpromoted_;
    for (const quantize::Promotion& promotion : std::span(promotions_).first(count)) {
      if (promotion.to.precision > plan_.groups[promotion.group].precision)
        plan_.groups[promotion.group] = {promotion.to.precision, reason_for(promotion)};
    }
    if (!verdicts_.contains(count))
      verdicts_[count] = judge_.measure(quantize::rebuild(graph_, plan_), "choosing precisions");
    return verdicts_[count];
  }

  /// Bisects for the fewest promotions that reach an SQNR. A count of `enough` is known to reach it.
  size_t fewest_reaching(double decibels, size_t enough) {
    for (size_t fewest = 1; fewest < enough;) {
      const size_t middle = std::midpoint(fewest, enough);
      if (verdict_on(middle).decibels() >= decibels) {
        enough = middle;
      } else {
        fewest = middle + 1;
      }
    }
    return enough;
  }

  /// Drops the promotions that together remove under a tenth of an error which none can remove.
  void drop_negligible(double fixed_error) {
    const double least = fixed_error / 10 / static_cast<double>(size());
    if (!std::isfinite(least)) return;
    std::erase_if(promotions_,
                  [&](const quantize::Promotion& promotion) { return promotion.from.error < least; });
    verdicts_.erase(verdicts_.upper_bound(0), verdicts_.end());
  }

  /// Makes the last of the first `count` promotions the first.
  void bring_forward(size_t count) {
    std::rotate(promotions_.begin(), promotions_.begin() + count - 1, promotions_.begin() + count);
    std::erase_if(verdicts_, [&](const auto& entry) { return entry.first > 0 && entry.first < count; });
  }

  /// Moves further promotions to wider integers behind the first `count`, up to a cost of `budget`, and gives
  /// the new count. A group is free if its error alone exceeds `allowed_error` and a third of all that is
  /// left. The errors of many layers average out, but that of a single one varies widely from scene to scene.
  size_t add_margin(size_t count, double budget, double allowed_error) {
    double left = 0;
    for (const quantize::Promotion& promotion : std::span(promotions_).subspan(count))
      left += promotion.from.error - promotion.to.error;
    allowed_error = std::max(allowed_error, left / 3);
    for (size_t next = count; next < size(); ++next) {
      const quantize::Promotion& promotion = promotions_[next];
      const double cost = promotion.from.error > allowed_error ? 0 : promotion.to.cost - promotion.from.cost;
      if (promotion.to.precision == Precision::float32 || promotion.to.error >= promotion.from.error ||
          cost > budget)
        continue;
      budget -= cost;
      std::rotate(promotions_.begin() + count++, promotions_.begin() + next, promotions_.begin() + next + 1);
    }
    verdicts_.erase(verdicts_.upper_bound(0), verdicts_.end());
    return count;
  }

 private:
  const Graph& graph_;
  quantize::Plan& plan_;
  const Judge& judge_;
  std::vector<quantize::GroupChoice> unpromoted_;
  std::vector<quantize::Promotion> promotions_;
  std::map<size_t, Verdict> verdicts_;
};

Verdict promote_up_to(const Graph& graph, const TargetDescription& target, quantize::Plan& plan,
                      const std::vector<Precision>& highest,
                      const std::map<Precision, Sensitivity>& sensitivity, const Judge& judge,
                      double target_decibels, double margin, const Verdict& verdict) {
  double aim = target_decibels + margin;
  Search search(graph, plan, judge, list_promotions(graph, target, plan, highest, sensitivity), verdict);
  // If every group may be float, the last promotion leaves the float model, which needs no measuring.
  if (std::ranges::min(highest) != Precision::float32) {
    const double best = search.verdict_on(search.size()).decibels();
    if (best < aim) {
      aim = best < target_decibels ? best - 1 : std::max(best - 1, target_decibels);
      if (best < target_decibels) search.drop_negligible(relative_noise_at(best));
    }
    if (verdict.decibels() >= aim || search.size() == 0) return search.verdict_on(0);
  }
  size_t count = search.fewest_reaching(aim, search.size());

  // A last promotion that overshoots the target may make some of those before it needless.
  constexpr int kMostRetries = 2;
  for (int retry = 0; retry < kMostRetries && search.verdict_on(count).decibels() > aim + 1; ++retry) {
    search.bring_forward(count);
    count = search.fewest_reaching(aim, count);
  }

  // Where the copies in other light have set the count, the samples themselves have margin enough.
  constexpr double kAmpleMargin = 4;
  Verdict of_samples = search.verdict_on(count);
  if (std::exchange(of_samples.in_other_light, {}) && of_samples.decibels() >= aim + kAmpleMargin)
    return search.verdict_on(count);

  // The bisection stops where the held-out samples only just pass, so nearly free promotions are added as a
  // margin for other scenes: more of them where a few samples hold most of an output's energy.
  const double spare_cost = judge.rests_on_few_samples() ? 0.1 : 0.02;
  // Where many samples share the energy, a margin that they hardly show is not worth its time.
  constexpr double kLeastGain = 0.5;
  const double needed = judge.rests_on_few_samples() ? aim : search.verdict_on(count).decibels() + kLeastGain;
  const std::vector<double> costs =
      quantize::group_costs(graph, plan.structure, target.costs(target.lowest()));
  const size_t with_margin = search.add_margin(
      count, spare_cost * std::accumulate(costs.begin(), costs.end(), 0.0), relative_noise_at(aim));
  return search.verdict_on(search.verdict_on(with_margin).decibels() >= needed ? with_margin : count);
}

}  // namespace

Verdict search_precisions(const Graph& graph, const TargetDescription& target, quantize::Plan& plan,
                          const std::vector<Precision>& highest,
                          const std::map<Precision, Sensitivity>& sensitivity, const Judge& judge,
                          double target_decibels, double margin, const Verdict& verdict) {
  const auto search = [&](const std::vector<Precision>& limits) {
    return promote_up_to(graph, target, plan, limits, sensitivity, judge, target_decibels, margin, verdict);
  };
  const std::vector<quantize::GroupChoice> unpromoted = plan.groups;
  Verdict found = search(highest);

  // The sensitivities are estimates, and may rank a float promotion ahead of the integer ones that are
  // needed. A plan that is slower than the widest integers throughout is the sign of that.
  std::map<Precision, std::vector<double>> costs;
  const auto cost_of = [&](size_t group, Precision precision) {
    if (!costs.contains(precision))
      costs[precision] = quantize::group_costs(graph, plan.structure, target.costs(precision));
    return costs[precision][group];
  };
  std::vector<Precision> widest_integers;
  double excess = 0;
  for (size_t group = 0; group < highest.size(); ++group) {
    const Precision widest = plan.structure.is_attention(static_cast<int>(group))
                                 ? plan.groups[group].precision
                                 : target.highest();
    widest_integers.push_back(std::max(unpromoted[group].precision, std::min(highest[group], widest)));
    excess += cost_of(group, plan.groups[group].precision) - cost_of(group, widest_integers.back());
  }
  if (excess <= 0) return found;
  std::vector<quantize::GroupChoice> with_float = std::exchange(plan.groups, unpromoted);
  Verdict without_float = search(widest_integers);
  if (without_float.decibels() >= target_decibels + margin) return without_float;
  plan.groups = std::move(with_float);
  return found;
}

}  // namespace intaglio
