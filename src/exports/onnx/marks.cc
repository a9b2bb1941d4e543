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
struct CodedWeights {
  std::shared_ptr<const Tensor> weights;
  std::vector<float> biases;
  std::vector<float> scales;

  [[nodiscard]] std::shared_ptr<const Tensor> as_floats() const {
    std::vector<float> values = to_vector<float>(*weights);
    const size_t depth = values.size() / scales.size();
    for (size_t place = 0; place < values.size(); ++place) values[place] *= scales[place / depth];
    return std::make_shared<const Tensor>(weights->shape(), values);
  }
};

/// Other runtimes round a bias to int32 at the accumulator's scale, and do not check that it fits. So weights
/// that are tiny beside their bias are requantized to a coarser scale. This gives the scale to use.
float make_room_for_bias(std::span<int32_t> weights, float scale, float bias) {
  if (std::ranges::count(weights, 0) == std::ssize(weights))
    return std::max(std::fabs(bias), 1.0F) * 0x1p-22F;
  // The bias may take half of the int32 range, and the sum of products keeps the other half.
  const float finest = std::fabs(bias) * 0x1p-30F;
  if (!(scale < finest)) return scale;
  for (int32_t& weight : weights)
    weight = static_cast<int32_t>(std::nearbyint(weight * double{scale} / finest));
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
    const std::span moved = node.moved_inputs();
    if (plan_.coding_of(node) == nullptr || !is_plain(node)) return;
    // With exact weights marks change no value, so one move serves both forms.
    if (!moved.empty()) value = copy(node, stored_);
    if (weights_ == Weights::exact) exact_[node.id] = value;
    stored_[node.id] = mark(value, *plan_.coding_of(node), params_of(node));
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

  [[nodiscard]] const quantize::QuantParams& params_of(const Node& value) const {
    return plan_.coding_of(value)->params[plan_.structure.coded.at(value.id).scales[0]];
  }

  /// Whether one QuantizeLinear can give the value's codes. Only a camera's pixels may need more.
  [[nodiscard]] bool is_plain(const Node& value) const {
    const quantize::Coding* coding = plan_.coding_of(value);
    return coding == nullptr ||
           std::ranges::all_of(plan_.structure.coded.at(value.id).scales, [&](int number) {
             const quantize::QuantParams& params = coding->params[number];
             return params.scale == params_of(value).scale &&
                    params.zero_point == params_of(value).zero_point && params.offset == 0 &&
                    (!symmetric_ || params.zero_point == coding->types.activations.middle());
           });
  }

  Node* mark(Node* value, const quantize::Coding& coding, const quantize::QuantParams& params) {
    const QuantizedType& type = coding.types.activations;
    const auto value_of = [&](int32_t code) {
      return static_cast<float>(code - params.zero_point) * params.scale;
    };
    if (weights_ == Weights::coded && type != codes_of(type.storage))
      value = ops::clamp(value, value_of(type.min), value_of(type.max));
    return graph_.add(kMark, {value},
                      {{"type", static_cast<int64_t>(symmetric_ ? signed_storage(type) : type.storage)},
                       {"scale", params.scale},
                       {"zero_point", int64_t{params.zero_point - (symmetric_ ? type.middle() : 0)}}});
  }

  Node* mark_float(Node* value) {
    return weights_ == Weights::coded
               ? value
               : graph_.add(kMark, {value}, {{"type", static_cast<int64_t>(DType::f32)}});
  }

  /// Quantizes pixels per tensor. With `evens_scales`, every channel first gets the scale of channel 0.
  Node* mark_pixels(Node* value, const Node& coded, bool evens_scales) {
    const quantize::Coding& coding = *plan_.coding_of(coded);
    const float common = params_of(coded).scale;
    std::vector<float> factors;
    quantize::Range range;
    for (const int number : plan_.structure.coded.at(coded.id).scales) {
      factors.push_back(evens_scales ? common / coding.params[number].scale : 1);
      range = range.joined(coding.params[number].range.times(factors.back()));
    }
    if (std::ranges::count(factors, 1.0F) < std::ssize(factors))
      value = ops::mul(value, ops::list(graph_, factors));
    const auto scale =
        static_cast<float>(symmetric_ ? range.magnitude() / INT8_MAX : range.width() / UINT8_MAX);
    return mark(value, coding,
                {scale, symmetric_ ? coding.types.activations.middle()
                                   : static_cast<int32_t>(std::nearbyint(-range.low / scale))});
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
      const auto [weights, biases, scales] = unfold(conv, *coding);
      inputs = {inputs[0], graph_.add_constant(weights), ops::list(graph_, biases),
                ops::list(graph_, scales)};
    }
    if (coding != nullptr && weights_ == Weights::rounded) {
      const CodedWeights coded = unfold(conv, *coding);
      inputs = {inputs[0], graph_.add_constant(coded.as_floats()), ops::list(graph_, coded.biases)};
    }
    Attributes attributes = conv.attributes;
    if (!is_coded && plan_.has_wide_weights(conv)) attributes[kHasInt16Weights] = int64_t{1};
    Node* result = graph_.add(is_coded ? kCodedConv : ops::kConv, inputs, attributes);
    result->name = conv.name;
    return result;
  }

  /// Takes the input's zero points back out of the biases, and its scale out of the multipliers.
  [[nodiscard]] CodedWeights unfold(const Node& conv, const quantize::Coding& coding) const {
    const quantize::QuantizedWeights& quantized = coding.weights.at(conv.id);
    std::vector<int32_t> codes = to_vector<int32_t>(*quantized.weights);
    std::vector<float> biases =
        quantize::plain_biases(conv, quantize::input_params_of(conv, plan_.structure, coding), quantized);
    std::vector<float> scales = to_vector<float>(quantized.multipliers);
    const size_t depth = codes.size() / biases.size();
    const float input_scale = params_of(*conv.input(0)).scale;
    for (size_t output = 0; output < biases.size(); ++output) {
      const std::span weights = std::span(codes).subspan(output * depth, depth);
      scales[output] = make_room_for_bias(weights, scales[output], biases[output]) / input_scale;
    }
    return {std::make_shared<const Tensor>(
                convert(Tensor(quantized.weights->shape(), codes), quantized.weights->dtype())),
            std::move(biases), std::move(scales)};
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

const Op kMark = Op::placeholder("mark", infer_mark);
const Op kCodedConv = Op::placeholder("coded_conv", infer_coded_conv);

Graph mark_plan(const Graph& graph, const quantize::Plan& plan, bool symmetric, Weights weights) {
  return Marker(plan, symmetric, weights).run(graph);
}

}  // namespace intaglio::exports
