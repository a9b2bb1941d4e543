// Resize along an axis whose lengths are known only in a run. The tables that interpolation.cc makes at
// compile time are then nodes of the graph, with the same roundings.
#include "compiler/ops/ops.h"
#include "frontends/onnx/call.h"
#include "frontends/onnx/importers/interpolation.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

class Tables {
 public:
  Tables(const Interpolation& interpolation, Graph& graph, const VaryingAxis& axis)
      : interpolation_(interpolation),
        axis_(axis),
        inputs_(length_of(graph, axis.input)),
        outputs_(length_of(graph, axis.output)),
        places_(counting(graph, axis.output)) {}

  [[nodiscard]] Node* nearest() const {
    const std::string_view mode = interpolation_.coordinates;
    std::string_view rounding = interpolation_.rounding;
    if (rounding == "ceil_if_shrinking") rounding = axis_.scale.value_or(1) < 1 ? "ceil" : "floor";
    const double shift = rounding == "round_prefer_floor" ? -0.5 : rounding == "round_prefer_ceil" ? 0.5 : 0;
    const bool rounds_up = rounding == "ceil" || rounding == "round_prefer_floor";
    if (axis_.scale || mode == "align_corners") {
      Node* position = shift == 0 ? positions() : add(positions(), shift);
      return clamped(cast(apply(rounds_up ? Function::ceil : Function::floor, {position}), DType::i64));
    }
    // A ratio of sizes is exact in integers, in units of half an output.
    const double back = mode.find("half_pixel") != std::string_view::npos && !mode.starts_with("tf") ? 1 : 0;
    Node* halves = add(mul(add(mul(places_, 2.0), mode == "asymmetric" ? 0.0 : 1.0), inputs_),
                       mul(outputs_, 2 * shift - back));
    Node* unit = mul(outputs_, 2.0);
    Node* index = div(rounds_up ? sub(add(halves, unit), 1.0) : halves, unit);
    return clamped(mode == "pytorch_half_pixel" ? mul(index, min(sub(outputs_, 1.0), 1.0)) : index);
  }

  /// The indices and the weights.
  [[nodiscard]] std::pair<Node*, Node*> taps() const {
    Graph& graph = *places_->graph;
    const bool is_linear = interpolation_.mode == "linear";
    Node* position = unsqueeze(positions(), 1);
    Node* first = apply(Function::floor, {position});
    Node* sources =
        add(first, list(graph, is_linear ? std::vector<float>{0, 1} : std::vector<float>{-1, 0, 1, 2}));
    Node* indices = clamped(cast(sources, DType::i64));
    // Each of two weights is the distance to the other tap, which takes one rounding.
    if (is_linear)
      return {indices,
              apply(Function::abs, {sub(add(first, list(graph, std::vector<float>{1, 0})), position)})};

    const double a = interpolation_.cubic_coefficient;
    Node* d = apply(Function::abs, {sub(sources, position)});
    Node* weights =
        where(compare(Function::less_equal, d, 1.0), add(mul(mul(sub(mul(d, a + 2), a + 3), d), d), 1.0),
              mul(sub(mul(add(mul(sub(d, 5.0), d), 8.0), d), 4.0), a));
    if (!interpolation_.excludes_outside) return {indices, weights};
    weights = mul(weights, apply(Function::equal, {cast(indices, DType::f32), sources}));
    return {indices, div(weights, reduce(weights, 1, Reduction::sum))};
  }

 private:
  [[nodiscard]] Node* clamped(Node* indices) const { return min(max(indices, 0.0), sub(inputs_, 1.0)); }

  /// As `source_position`.
  [[nodiscard]] Node* positions() const {
    const std::string_view mode = interpolation_.coordinates;
    Node* x = cast(places_, DType::f32);
    Node* inputs = cast(inputs_, DType::f32);
    Node* outputs = cast(outputs_, DType::f32);
    Node* scale = axis_.scale ? filled(*x->graph, DType::f32, {}, *axis_.scale) : div(outputs, inputs);
    if (mode == "asymmetric") return div(x, scale);
    if (mode == "align_corners") return div(mul(x, sub(inputs, 1.0)), max(sub(outputs, 1.0), 1.0));
    Node* centres = div(add(x, 0.5), scale);
    if (mode == "tf_half_pixel_for_nn") return centres;
    if (mode == "half_pixel_symmetric")
      centres = add(mul(div(inputs, 2.0), sub(1.0, div(outputs, mul(scale, inputs)))), centres);
    Node* position = sub(centres, 0.5);
    return mode == "pytorch_half_pixel" ? mul(position, min(sub(outputs, 1.0), 1.0)) : position;
  }

  const Interpolation& interpolation_;
  const VaryingAxis& axis_;
  Node* inputs_;
  Node* outputs_;
  Node* places_;
};

/// The whole factor by which each entry is repeated, if that is all that the interpolation does.
std::optional<int64_t> repetition(const Interpolation& interpolation, const VaryingAxis& axis) {
  const int64_t times = axis.output.size / std::max<int64_t>(axis.input.size, 1);
  const std::string_view mode = interpolation.coordinates;
  const bool rounds_down = interpolation.rounding == "floor" || interpolation.rounding == "ceil_if_shrinking";
  const bool repeats = mode == "asymmetric" || mode == "tf_half_pixel_for_nn"
                           ? rounds_down
                           : mode != "align_corners" && interpolation.rounding.starts_with("round");
  const bool is_whole = is_size(axis.input) && times > 1 && axis.output == axis.input * Dim{times} &&
                        axis.scale.value_or(static_cast<float>(times)) == static_cast<float>(times);
  return interpolation.mode == "nearest" && repeats && is_whole ? std::optional(times) : std::nullopt;
}

}  // namespace

Node* interpolate(Node* x, const Interpolation& interpolation, const VaryingAxis& axis) {
  if (interpolation.coordinates == "tf_crop_and_resize" ||
      (interpolation.antialias && interpolation.mode != "nearest")) {
    refuse("it crops or antialiases, which needs fixed sizes, but axis ", axis.axis,
           " varies. Compile the model for a fixed size");
  }
  if (const std::optional times = repetition(interpolation, axis))
    return x->graph->add(kRepeat, {x}, {{"axis", axis.axis}, {"times", *times}});
  const Tables tables(interpolation, *x->graph, axis);
  if (interpolation.mode == "nearest") return gather(x, axis.axis, tables.nearest());
  const auto [indices, weights] = tables.taps();
  return resample(x, axis.axis, indices, weights);
}

}  // namespace intaglio::onnx
