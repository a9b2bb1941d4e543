#include "exports/onnx/marks.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"
#include "support/convert.h"

namespace intaglio::exports {
namespace {

Type infer_mark(const Node& node) { return node.input(0)->type; }

Type infer_coded_conv(const Node& node) {
  Node weights = *node.input(1);
  weights.type.dtype = DType::f32;
  Node conv = node;
  conv.op = &ops::kConv;
  conv.inputs = {node.input(0), &weights, node.input(2)};
  return ops::kConv.infer(conv);
}

/// The constants of a `kCodedConv`.
struct CodedFilter {
  std::shared_ptr<const Tensor> weights;
  std::vector<float> biases;
  std::vector<float> steps;
};

/// Other runtimes round a bias to int32 at the step of its sum, and do not check that it fits. So weights
/// that are tiny beside their bias are rounded again, at the step that this gives.
float make_room_for_bias(std::span<int32_t> weights, float step, float bias) {
  if (std::ranges::count(weights, 0) == std::ssize(weights))
    return std::max(std::fabs(bias), 1.0F) * 0x1p-22F;
  // The sum keeps the other half of the range.
  const float finest = std::fabs(bias) * 0x1p-30F;
  if (!(step < finest)) return step;
  for (int32_t& weight : weights)
    weight = static_cast<int32_t>(std::nearbyint(weight * double{step} / finest));
  return finest;
}

class Marker {
 public:
  Marker(const quantize::Plan& plan, bool symmetric, Weights weights)
      : plan_(plan), symmetric_(symmetric), weights_(weights) {}

  Graph run(const Graph& source) {
    exact_.resize(source.nodes().size());
    stored_.resize(source.nodes().size());
    for (const Node* node : source.nodes()) {
      graph_.set_sources(node->sources);
      if (!node->is(kInputLength)) add(*node);
    }
    for (const auto& [name, value] : source.outputs()) graph_.add_output(name, exact_[value->id]);
    graph_.prune();
    return std::move(graph_);
  }

 private:
  void add(const Node& node) {
    Node* value = compute(node);
    exact_[node.id] = stored_[node.id] = value;
    const std::span moved = quantize::moved_inputs(node);
    if (plan_.coding_of(node) == nullptr || !is_plain(node)) return;
    // With exact weights marks change no value, so one move serves both forms.
    if (!moved.empty()) value = copy(node, stored_);
    if (weights_ == Weights::exact) exact_[node.id] = value;
    stored_[node.id] = mark(value, *plan_.coding_of(node), scale_of(node));
  }

  Node* compute(const Node& node) {
    if (node.is_constant()) return graph_.add_constant(node.value);
    if (node.is(kInput)) {
      Node* input = graph_.add_input(node.name, node.type, node.type.bounded_axes());
      for (size_t i = 0; i < node.inputs.size(); ++i)
        exact_[node.inputs[i]->id] = stored_[node.inputs[i]->id] = input->inputs[i];
      return input;
    }
    if (node.is(ops::kConv)) return convolve(node);
    if (!quantize::is_boundary(node))
      return copy(node, plan_.structure.reads_rounded[node.id] ? stored_ : exact_);
    const Node& operand = *node.input(0);
    if (plan_.coding_of(operand) == nullptr) return mark_float(exact_[operand.id]);
    return is_plain(operand) ? stored_[operand.id] : mark_pixels(exact_[operand.id], operand, false);
  }

  Node* copy(const Node& node, const std::vector<Node*>& form) {
    std::vector<Node*> inputs = node.inputs;
    for (Node*& input : inputs) input = form[input->id];
    Node* result = graph_.add(*node.op, inputs, node.attributes);
    result->name = node.name;
    return result;
  }

  [[nodiscard]] const quantize::Scale& scale_of(const Node& value) const {
    return plan_.coding_of(value)->scales[plan_.structure.coded.at(value.id).scales[0]];
  }

  /// False for a camera's pixels, unless one QuantizeLinear can give their codes.
  [[nodiscard]] bool is_plain(const Node& value) const {
    const quantize::Coding* coding = plan_.coding_of(value);
    return coding == nullptr ||
           std::ranges::all_of(plan_.structure.coded.at(value.id).scales, [&](int number) {
             const quantize::Scale& scale = coding->scales[number];
             return scale.step == scale_of(value).step && scale.zero_point == scale_of(value).zero_point &&
                    scale.offset == 0 &&
                    (!symmetric_ || scale.zero_point == coding->types.activations.middle());
           });
  }

  Node* mark(Node* value, const quantize::Coding& coding, const quantize::Scale& scale) {
    const QuantizedType& type = coding.types.activations;
    const auto value_of = [&](int32_t code) {
      return static_cast<float>(code - scale.zero_point) * scale.step;
    };
    if (weights_ == Weights::coded && type != codes_of(type.storage))
      value = ops::clamp(value, value_of(type.min), value_of(type.max));
    return graph_.add(kMark, {value},
                      {{"type", static_cast<int64_t>(symmetric_ ? signed_storage(type) : type.storage)},
                       {"step", scale.step},
                       {"zero_point", int64_t{scale.zero_point - (symmetric_ ? type.middle() : 0)}}});
  }

  Node* mark_float(Node* value) {
    return weights_ == Weights::coded
               ? value
               : graph_.add(kMark, {value}, {{"type", static_cast<int64_t>(DType::f32)}});
  }

  /// Rounds pixels with one scale. For a layer with coded weights, each channel first gets the step of the
  /// first.
  Node* mark_pixels(Node* value, const Node& coded, bool evens_steps) {
    const quantize::Coding& coding = *plan_.coding_of(coded);
    const float common = scale_of(coded).step;
    std::vector<float> factors;
    quantize::Range range;
    for (const int number : plan_.structure.coded.at(coded.id).scales) {
      factors.push_back(evens_steps ? common / coding.scales[number].step : 1);
      range = range.joined(coding.scales[number].range.times(factors.back()));
    }
    if (std::ranges::count(factors, 1.0F) < std::ssize(factors))
      value = ops::mul(value, ops::list(graph_, factors));
    const auto step =
        static_cast<float>(symmetric_ ? range.magnitude() / INT8_MAX : range.width() / UINT8_MAX);
    return mark(value, coding,
                {step, symmetric_ ? coding.types.activations.middle()
                                  : static_cast<int32_t>(std::nearbyint(-range.low / step))});
  }

  Node* convolve(const Node& conv) {
    const Node& operand = *conv.input(0);
    const quantize::Coding* coding =
        plan_.structure.kernels.contains(conv.id) ? plan_.coding_of(operand) : nullptr;
    std::vector<Node*> inputs = conv.inputs;
    for (Node*& input : inputs) input = exact_[input->id];
    if (coding == nullptr) {
      if (!inputs[0]->is(kMark)) inputs[0] = mark_float(inputs[0]);
    } else {
      inputs[0] = is_plain(operand) ? stored_[operand.id]
                                    : mark_pixels(inputs[0], operand, weights_ == Weights::coded);
    }
    const bool is_coded = coding != nullptr && weights_ == Weights::coded;
    if (is_coded) {
      const auto [weights, biases, steps] = unfold(conv, *coding);
      inputs = {inputs[0], graph_.add_constant(weights), ops::list(graph_, biases), ops::list(graph_, steps)};
    }
    Attributes attributes = conv.attributes;
    if (!is_coded && plan_.has_wide_weights(conv)) attributes[kHasInt16Weights] = int64_t{1};
    Node* result = graph_.add(is_coded ? kCodedConv : ops::kConv, inputs, attributes);
    result->name = conv.name;
    return result;
  }

  /// Takes the input's zero points out of the biases again, and its step out of the multipliers.
  [[nodiscard]] CodedFilter unfold(const Node& conv, const quantize::Coding& coding) const {
    const quantize::QuantizedFilter& filter = coding.filters.at(conv.id);
    const std::vector<int> scales = plan_.structure.input_scales(conv);
    std::vector<int32_t> codes = to_vector<int32_t>(*filter.weights);
    std::vector<float> biases = to_vector<float>(filter.biases);
    std::vector<float> steps = to_vector<float>(filter.multipliers);
    const size_t depth = codes.size() / biases.size();
    const size_t channels = filter.weights->shape().back();
    const float input_step = scale_of(*conv.input(0)).step;
    for (size_t output = 0; output < biases.size(); ++output) {
      const size_t first_channel = output / (biases.size() / conv.integer("groups")) * channels;
      const std::span weights = std::span(codes).subspan(output * depth, depth);
      double share = 0;
      for (size_t k = 0; k < depth; ++k) {
        const quantize::Scale& scale = coding.scales[scales[first_channel + k % channels]];
        share += weights[k] * (scale.zero_point - double{scale.offset} / scale.step);
      }
      biases[output] = static_cast<float>(biases[output] + steps[output] * share);
      steps[output] = make_room_for_bias(weights, steps[output], biases[output]) / input_step;
    }
    return {std::make_shared<const Tensor>(
                convert(Tensor(filter.weights->shape(), codes), filter.weights->dtype())),
            std::move(biases), std::move(steps)};
  }

  const quantize::Plan& plan_;
  bool symmetric_;
  Weights weights_;
  Graph graph_;
  /// By node id in the source: each value before and after its rounding.
  std::vector<Node*> exact_;
  std::vector<Node*> stored_;
};

}  // namespace

const Op kMark{"mark", infer_mark};
const Op kCodedConv{"coded_conv", infer_coded_conv};

Graph mark_plan(const Graph& graph, const quantize::Plan& plan, bool symmetric, Weights weights) {
  return Marker(plan, symmetric, weights).run(graph);
}

}  // namespace intaglio::exports
