#include "compiler/quantize/learn/range_gradient.h"

#include <functional>

#include "compiler/ops/gradients/shaping.h"
#include "compiler/ops/ops.h"

namespace intaglio::quantize {
namespace {

using autodiff::choose;
using autodiff::is_less;

/// Clipping counts this many times, since the samples hold fewer extremes than the scenes to come.
constexpr double kClippingCaution = 2;

std::string level_key(size_t site, size_t level) { return text("intaglio: levels ", site, ' ', level); }
std::string shift_key(size_t kernel) { return text("intaglio: shift ", kernel); }
std::string bias_slope_key(size_t kernel) { return text("bias slope ", kernel); }
std::string goal_key(size_t value) { return text("intaglio: goal ", value); }
std::string weight_key(size_t value) { return text("intaglio: weights ", value); }
std::string slope_key(size_t site, std::string_view end) { return text("slope ", site, ' ', end); }
std::string error_key(size_t value) { return text("error ", value); }

void add_sum(std::string key, Node* terms, const Shape& shape) {
  terms->graph->add_output(std::move(key), autodiff::summed_to(terms, Type(DType::f32, shape)));
}

}  // namespace

RangeGradientProbe::RangeGradientProbe(const RangeProblem& problem)
    : problem_(problem),
      simulation_(
          problem.graph, problem.plan, problem.precision,
          [this](Graph& graph, const Shape& shape) {
            const auto input = [&](size_t level) {
              return graph.add_input(level_key(levels_.size(), level), {DType::f32, shape});
            };
            levels_.push_back({input(0), input(1), input(2)});
          },
          problem.moves_biases ? std::bind_front(&RangeGradientProbe::shifted_kernel, this)
                               : Simulation::KernelHook()),
      session_(build(), problem.judge.threads()) {}

/// The weights are the rounded ones, so that the shifts are learned for the model that is deployed.
Node* RangeGradientProbe::shifted_kernel(const Node& kernel, Node* input) {
  const Coding& coding = problem_.coding();
  const auto [weights, biases] = dequantize_weights(
      kernel, input_params_of(kernel, problem_.plan.structure, coding), coding.weights.at(kernel.id));
  Graph& graph = *input->graph;
  Node* result = graph.add(*kernel.op, {input, graph.add_constant(weights), graph.add_constant(biases)},
                           kernel.attributes);
  Shape shape(result->rank(), 1);
  shape.back() = result->shape().back();
  shifts_.emplace_back(kernel.id, graph.add_input(shift_key(kernel.id), {DType::f32, shape}));
  return ops::add(result, shifts_.back().second);
}

Model RangeGradientProbe::build() {
  std::vector<autodiff::Seed> seeds;
  for (const JudgedValue& judged : problem_.judge.criteria().values) {
    Node* value = simulation_.rebuilt.forms[judged.id].exact;
    Node* difference = ops::sub(value, add_input_like(*value, goal_key(seeds.size())));
    Node* weights = add_input_like(*value, weight_key(seeds.size()));
    Node* half_gradient = autodiff::scaled(weights, difference);
    add_sum(error_key(seeds.size()), autodiff::scaled(half_gradient, difference), Shape(value->rank(), 1));
    seeds.push_back({value, half_gradient});
    capacities_.push_back(value->shape());
  }
  const std::vector<Node*> markers = simulation_.markers();
  std::vector<Node*> wanted = markers;
  for (const auto& [kernel, shift] : shifts_) wanted.push_back(shift);
  autodiff::backpropagate(
      simulation_.rebuilt.graph, seeds, wanted, signs_.adder(), [&](size_t index, Node* gradient) {
        if (index < markers.size()) return differentiate(index, gradient);
        gradient->graph->add_output(bias_slope_key(shifts_[index - markers.size()].first), gradient);
        return gradient;
      });

  // The roundings come in only now, so that the backward pass goes straight through them.
  std::map<const Node*, Levels> roundings;
  for (size_t index = 0; index < markers.size(); ++index) roundings[markers[index]] = levels_[index];
  return problem_.judge.build(std::move(simulation_.rebuilt), [&](Node& node) {
    const auto found = roundings.find(&node);
    return found == roundings.end() ? nullptr : found->second.round(node.input(0));
  });
}

Node* RangeGradientProbe::differentiate(size_t index, Node* gradient) {
  const RoundingSite& site = simulation_.sites[index];
  const Levels& levels = levels_[index];
  Node* rounded = site.marker;
  Node* x = rounded->input(0);
  // Each term has its own copy of these, and so is one step with nothing stored between.
  const auto is_below = [&] { return is_less(x, levels.lowest); };
  const auto is_above = [&] { return is_less(levels.highest, x); };
  const auto clipped = [&] { return ops::mul(rounded, kClippingCaution); };
  const auto add_slope = [&](std::string_view end, Node* motion) {
    add_sum(slope_key(index, end), autodiff::scaled(gradient, motion), site.shape);
  };

  // The slopes are of half the error. A clipped value moves with its end. The error of any other grows with
  // the scale.
  add_slope("both", choose(ops::add(is_below(), is_above()), clipped(), ops::sub(rounded, x)));
  const auto has_low_end = [&](int number) { return problem_.coding().params[number].range.low < 0; };
  if (!problem_.symmetric && std::ranges::any_of(site.scales, has_low_end)) {
    Node* share = ops::div(levels.lowest, ops::sub(levels.lowest, levels.highest));
    add_slope("low",
              choose(is_below(), clipped(), choose(is_above(), 0.0, ops::mul(ops::sub(rounded, x), share))));
  }
  return choose(ops::add(is_below(), is_above()), 0.0, gradient);
}

RangeGradient RangeGradientProbe::run(const PassItem& item, TensorMap& sample, std::span<const Range> ranges,
                                      const BiasShifts& shifts) {
  const std::vector<RoundingSite>& sites = simulation_.sites;
  for (size_t site = 0; site < sites.size(); ++site) {
    std::array levels = sites[site].levels(ranges, problem_.coding().types.activations, problem_.symmetric);
    for (size_t level = 0; level < levels.size(); ++level)
      sample[level_key(site, level)] = std::move(levels[level]);
  }
  for (size_t value = 0; value < capacities_.size(); ++value) {
    std::tie(sample[goal_key(value)], sample[weight_key(value)]) =
        problem_.judge.goal(value, item, sample, capacities_[value]);
  }
  for (const auto& [kernel, own] : shifts) {
    Shape shape(problem_.graph.nodes()[kernel]->rank(), 1);
    shape.back() = std::ssize(own);
    sample[shift_key(kernel)] = Tensor(shape, own);
  }
  signs_.draw(problem_.judge, item, sample);
  const TensorMap outputs = run_on(session_, sample);
  const auto output = [&](const std::string& key) {
    const auto found = outputs.find(key);
    return found == outputs.end() ? std::span<const float>() : found->second.values<float>();
  };

  RangeGradient gradient;
  for (size_t value = 0; value < capacities_.size(); ++value) gradient.error += output(error_key(value))[0];
  for (size_t site = 0; site < sites.size(); ++site) {
    const std::span both = output(slope_key(site, "both"));
    const std::span low = output(slope_key(site, "low"));
    for (size_t entry = 0; entry < both.size(); ++entry) {
      const double of_low = low.empty() ? 0 : low[entry];
      Ends& slopes = gradient.slopes[sites[site].scales[entry]];
      slopes[0] += 2 * (problem_.symmetric ? both[entry] : of_low);
      slopes[1] += 2 * (both[entry] - of_low);
    }
  }
  for (const auto& [kernel, own] : shifts) {
    for (const float slope : output(bias_slope_key(kernel)))
      gradient.bias_slopes[kernel].push_back(2 * slope);
  }
  return gradient;
}

}  // namespace intaglio::quantize
