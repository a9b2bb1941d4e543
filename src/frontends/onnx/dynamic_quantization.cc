#include "frontends/onnx/dynamic_quantization.h"

#include "frontends/onnx/node_order.h"
#include "support/convert.h"

namespace intaglio::onnx {
namespace {

bool is(const SourceNode& node, std::string_view op_type) {
  return node.domain.empty() && node.op_type == op_type;
}

class Undoing {
 public:
  explicit Undoing(SourceGraph& graph) : graph_(graph) {
    for (SourceNode& node : graph.nodes) {
      for (const std::string_view name : names_read_by(node)) readers_[std::string(name)].push_back(&node);
    }
    for (const SourceValue& output : graph.outputs) readers_[output.name].push_back(nullptr);
  }

  /// The codes become the floats themselves, with a scale of one. What follows each product then still holds.
  bool undo(SourceNode& rounding) {
    if (!is(rounding, "DynamicQuantizeLinear") || rounding.outputs.size() != 3) return false;
    const std::vector<SourceNode*>& products = readers_[rounding.outputs[0]];
    const std::vector<SourceNode*>& zero_readers = readers_[rounding.outputs[2]];
    const auto is_own = [&](const SourceNode* product) {
      return product != nullptr && is_layer_of(rounding, *product);
    };
    if (products.empty() || products != zero_readers || !std::ranges::all_of(products, is_own)) return false;
    for (SourceNode* product : products) make_float(*product);
    graph_.initializers[rounding.outputs[1]] = {Tensor(Shape{}, std::vector{1.0F})};
    rounding.op_type = "Identity";
    rounding.outputs.resize(1);
    return true;
  }

 private:
  [[nodiscard]] const Tensor* stored(const std::string& name) const {
    const auto found = graph_.initializers.find(name);
    return found != graph_.initializers.end() && found->second.problem.empty() ? &found->second.value
                                                                               : nullptr;
  }

  static std::string zero_points_of(const SourceNode& product) {
    return product.inputs.size() > 3 ? product.inputs[3] : "";
  }

  bool is_layer_of(const SourceNode& rounding, const SourceNode& product) {
    if ((!is(product, "MatMulInteger") && !is(product, "ConvInteger")) || product.inputs.size() < 3 ||
        product.outputs.size() != 1 || product.inputs[0] != rounding.outputs[0] ||
        product.inputs[2] != rounding.outputs[2])
      return false;
    const Tensor* weights = stored(product.inputs[1]);
    const Tensor* zeros = stored(zero_points_of(product));
    if (weights == nullptr || weights->shape().size() < 2 || weights->size() == 0) return false;
    const int64_t channels = is(product, "ConvInteger") ? weights->shape().front() : weights->shape().back();
    const auto makes_floats = [](const SourceNode* reader) {
      if (reader == nullptr || !is(*reader, "Cast") || !reader->attributes.contains("to")) return false;
      const int64_t* type = std::get_if<int64_t>(&reader->attributes.at("to"));
      return type != nullptr && dtype_from_onnx(*type) == DType::f32;
    };
    return (zero_points_of(product).empty() ||
            (zeros != nullptr && (zeros->size() == 1 || zeros->size() == channels))) &&
           std::ranges::all_of(readers_[product.outputs[0]], makes_floats);
  }

  void make_float(SourceNode& product) {
    const bool is_conv = is(product, "ConvInteger");
    Tensor weights = convert(*stored(product.inputs[1]), DType::f32);
    if (const Tensor* given = stored(zero_points_of(product))) {
      const std::vector<float> zeros = to_vector<float>(*given);
      const int64_t run = is_conv ? weights.size() / weights.shape().front() : 1;
      for (int64_t i = 0; i < weights.size(); ++i)
        weights.values<float>()[i] -= zeros[i / run % zeros.size()];
    }
    std::string name = product.outputs[0] + ":weights";
    while (readers_.contains(name) || graph_.initializers.contains(name)) name += '_';
    graph_.initializers[name] = {std::move(weights)};
    product.inputs = {product.inputs[0], name};
    product.op_type = is_conv ? "Conv" : "MatMul";
  }

  SourceGraph& graph_;
  /// Null stands for an output of the model.
  std::map<std::string, std::vector<SourceNode*>> readers_;
};

}  // namespace

bool undo_dynamic_quantization(SourceGraph& graph) {
  if (std::ranges::count(graph.nodes, "DynamicQuantizeLinear", &SourceNode::op_type) == 0) return false;
  Undoing undoing(graph);
  bool found = false;
  for (SourceNode& node : graph.nodes) found |= undoing.undo(node);
  return found;
}

}  // namespace intaglio::onnx
