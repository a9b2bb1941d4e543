#include "compiler/evaluate/clipped_tensors.h"

#include <numeric>

#include "compiler/evaluate/file_probe.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/pointwise.h"
#include "numerics/quantized_type.h"
#include "support/convert.h"

namespace intaglio {
namespace {

/// A tensor is reported if clipping costs it more SQNR than int8 rounding does, or if it overshoots this far.
constexpr double kMostDecibels = 35;
constexpr double kLeastOvershoot = 1.1;

/// Whether a lower and an upper bound are finite.
using Bounded = std::array<bool, 2>;

void add_bounds(FunctionParameters clamp, Bounded& bounded) {
  bounded = {bounded[0] || std::isfinite(clamp.first), bounded[1] || std::isfinite(clamp.second)};
}

/// The sides on which the step's rounding also does the work of a clamp, which lowering has dropped.
Bounded dropped_bounds(const Step& step, const std::map<std::string, Bounded>& clamps) {
  Bounded kept{};
  for (const Term& term : step.epilogue.terms) {
    if (term.kind == Term::Kind::apply && term.function == Function::clamp) add_bounds(term.parameters, kept);
  }
  Bounded dropped{};
  for (const std::string& source : step.sources) {
    for (size_t side = 0; side < 2 && clamps.contains(source); ++side)
      dropped[side] |= clamps.at(source)[side] && !kept[side];
  }
  return dropped;
}

/// The step without its epilogue's final rounding, so that it gives floats in units of the scale.
Step without_rounding(Step step) {
  std::vector<Term>& terms = step.epilogue.terms;
  const auto [value, inverse_scales, zero_points] = terms.back().arguments;
  terms.back() = {.kind = Term::Kind::load, .arguments = {inverse_scales}};
  terms.push_back({Term::Kind::apply, Function::mul, {value, static_cast<uint16_t>(terms.size() - 1)}});
  return step;
}

}  // namespace

ClippingFinder::ClippingFinder(const Model& model, const Graph& graph, int threads)
    : session_(build_probe(model, graph), threads) {}

Model ClippingFinder::build_probe(const Model& model, const Graph& graph) {
  std::map<std::string, Bounded> clamps;
  for (const Node* node : graph.nodes()) {
    if (node->is(Function::clamp) && !node->sources.empty())
      add_bounds(ops::parameters_of(*node), clamps[node->sources.back()]);
  }
  ProgramEditor editor(model);
  for (size_t index = 0; index < editor.program.steps.size(); ++index) {
    const Step& step = editor.program.steps[index];
    if (step.epilogue.terms.empty() || step.epilogue.terms.back().kind != Term::Kind::quantize) continue;
    const View& zero_points = step.epilogue.operands[step.epilogue.terms.back().arguments[2]];
    if (zero_points.space != Space::constants || step.sources.empty()) continue;

    Rounding rounding{.name = step.sources.back(),
                      .key = text("intaglio: unrounded ", index),
                      .strides = zero_points.strides};
    const std::span stored = editor.constants.subspan(zero_points.offset, extent_of(zero_points));
    const QuantizedType codes = codes_of(zero_points.dtype);
    rounding.codes = static_cast<float>(codes.intervals());
    const Bounded is_clamp = dropped_bounds(step, clamps);
    for (const float zero :
         to_vector<float>({zero_points.dtype, {std::ssize(stored) / size_of(zero_points.dtype)}, stored})) {
      rounding.lowest.push_back(is_clamp[0] ? -INFINITY : static_cast<float>(codes.min) - zero);
      rounding.highest.push_back(is_clamp[1] ? INFINITY : static_cast<float>(codes.max) - zero);
    }
    Step unrounded = without_rounding(step);
    unrounded.output.dtype = DType::f32;
    unrounded.output = editor.add_output(rounding.key, unrounded.output);
    editor.add_before(index, std::move(unrounded));
    roundings_.push_back(std::move(rounding));
  }
  return std::move(editor).finish();
}

std::vector<ClippedTensor> ClippingFinder::find(const TensorMap& inputs) {
  const TensorMap values = session_.run(inputs);
  std::vector<ClippedTensor> clipped;
  for (const Rounding& rounding : roundings_) {
    const float* next = values.at(rounding.key).values<float>().data();
    ErrorMeter meter;
    double overshoot = 1;
    ops::for_each_index(values.at(rounding.key).shape(), [&](const Shape& index) {
      const int64_t place =
          std::inner_product(index.begin(), index.end(), rounding.strides.begin(), int64_t{0});
      const float value = *next++;
      if (!std::isfinite(value)) return;
      const float kept = std::clamp(value, rounding.lowest[place], rounding.highest[place]);
      meter.add(value, kept);
      overshoot = std::max(overshoot, 1 + std::fabs(value - kept) / rounding.codes);
    });
    if (const double decibels = meter.result("").decibels;
        decibels < kMostDecibels || overshoot > kLeastOvershoot)
      clipped.push_back({rounding.name, decibels, overshoot});
  }
  std::ranges::stable_sort(clipped, {}, &ClippedTensor::decibels);
  return clipped;
}

}  // namespace intaglio
