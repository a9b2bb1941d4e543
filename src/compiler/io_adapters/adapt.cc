#include "compiler/io_adapters/adapt.h"

#include <ranges>

#include "compiler/io_adapters/camera.h"
#include "compiler/io_adapters/edges.h"
#include "compiler/ops/ops.h"
#include "numerics/quantized_type.h"
#include "support/shape.h"

namespace intaglio::io_adapters {
namespace {

/// The node that rounds an input with one scale, if there is one.
const Node* find_rounding(const Graph& graph, const Node& input) {
  const auto found = std::ranges::find_if(graph.nodes(), [&](const Node* node) {
    return node->is(ops::kQuantize) && node->input(0) == &input && node->input(1)->uniform_value() &&
           node->input(2)->uniform_value();
  });
  return found == graph.nodes().end() ? nullptr : *found;
}

class Adaptation {
 public:
  Adaptation(const Graph& source, const Adapter& adapter) : source_(source), adapter_(adapter) {}

  Adapted run(const std::map<std::string, float>& output_scales) {
    // For each input of the source: its batch entries if they are separate, or else its whole batch.
    std::vector<std::vector<Node*>> parts;
    for (const Node* input : source_.inputs()) parts.push_back(add_inputs(*input));
    std::vector<std::vector<Node*>> results(source_.outputs().size());
    for (int64_t entry = 0; entry < adapter_.batch; ++entry) {
      std::vector<Node*> inputs;
      for (size_t i = 0; i < parts.size(); ++i)
        inputs.push_back(inner_value(*source_.inputs()[i], parts[i], entry));
      const std::vector<Node*> outputs = graph_.add_copy(source_, inputs);
      for (size_t i = 0; i < outputs.size(); ++i)
        results[i].push_back(outer_value(source_.outputs()[i].name, outputs[i]));
    }
    for (size_t i = 0; i < results.size(); ++i)
      add_output(source_.outputs()[i].name, results[i], output_scales);
    use_pixels_as_codes(graph_, pixels_);
    return {std::move(graph_), std::move(input_codings_), std::move(output_codings_)};
  }

 private:
  static std::span<const RemovedNode> removed(const RemovedNodes& nodes, const std::string& name) {
    return nodes.contains(name) ? nodes.at(name) : std::span<const RemovedNode>();
  }

  Node* add_input(const TensorSpec& spec) {
    if (!names_.insert(spec.name).second)
      fail(ErrorKind::invalid_argument, "the compiled model would have two inputs named ", quote(spec.name),
           ". Rename one in the ONNX model.");
    return graph_.add_input(spec.name, {spec.dtype, spec.shape}, spec.bounded_axes);
  }

  std::vector<Node*> add_inputs(const Node& input) {
    graph_.set_sources({input.name});
    TensorSpec spec{input.name, input.dtype(), input.shape(), input.type.bounded_axes()};
    for (const RemovedNode& node : removed(adapter_.removed_at_inputs, input.name))
      std::tie(spec.dtype, spec.shape) = std::tie(node.result_dtype, node.result_shape);
    if (adapter_.batch > 1) spec.shape[0] = adapter_.batch;
    const bool is_separate = adapter_.separate_inputs.contains(input.name);
    std::vector<Node*> parts(is_separate ? std::exchange(spec.shape[0], 1) : 1);
    for (int64_t entry = 0; entry < std::ssize(parts); ++entry) {
      if (is_separate) spec.name = entry_name(input.name, entry);
      parts[entry] = add_part(input, spec);
    }
    return parts;
  }

  Node* add_part(const Node& input, TensorSpec spec) {
    if (const auto camera = adapter_.cameras.find(input.name); camera != adapter_.cameras.end()) {
      std::vector<Node*> bytes;
      for (const TensorSpec& plane : byte_inputs(camera->second, spec.name, spec.shape))
        bytes.push_back(add_input(plane));
      return decode_pixels(camera->second, bytes);
    }
    const Node* rounding =
        adapter_.coded_inputs.contains(input.name) ? find_rounding(source_, input) : nullptr;
    if (rounding == nullptr) return add_input(spec);
    // The graph's own rounding gives these very codes back.
    const QuantizedType codes = codes_of(rounding->dtype());
    const Coding coding{1 / static_cast<float>(*rounding->input(1)->uniform_value()),
                        static_cast<int32_t>(*rounding->input(2)->uniform_value()) - codes.middle()};
    input_codings_[spec.name] = coding;
    spec.dtype = signed_storage(codes);
    return ops::mul(ops::sub(ops::cast(add_input(spec), DType::f32), coding.zero_point), coding.scale);
  }

  Node* inner_value(const Node& input, const std::vector<Node*>& parts, int64_t entry) {
    graph_.set_sources({input.name});
    Node* value = parts[0];
    if (adapter_.batch > 1) value = parts.size() > 1 ? parts[entry] : ops::slice(value, 0, entry, 1);
    if (adapter_.batch == 1 && parts.size() > 1) value = ops::concat(parts, 0);
    for (const RemovedNode& node : std::views::reverse(removed(adapter_.removed_at_inputs, input.name)))
      value = undo(node, value, false);
    if (const auto camera = adapter_.cameras.find(input.name); camera != adapter_.cameras.end()) {
      pixels_.push_back(in_model_layout(value, input.shape()));
      const Preprocessing& preprocessing = *camera->second.preprocessing;
      const bool is_ready = input.dtype() == DType::u8 && preprocessing.mean == std::vector{0.0F} &&
                            preprocessing.std == std::vector{1.0F};
      value = is_ready ? pixels_.back() : normalize(preprocessing, pixels_.back());
    }
    return ops::cast(value, input.dtype());
  }

  Node* outer_value(const std::string& name, Node* value) {
    for (const RemovedNode& node : removed(adapter_.removed_at_outputs, name))
      value = undo(node, value, true);
    if (adapter_.batch > 1 && !value->type.is_static()) {
      fail(ErrorKind::invalid_argument, "the length of output ", quote(name),
           " varies, so those of an input batch cannot be joined. Leave the batch at 1.");
    }
    return adapter_.batch > 1 && value->rank() == 0 ? ops::unsqueeze(value, 0) : value;
  }

  void add_output(const std::string& name, const std::vector<Node*>& entries,
                  const std::map<std::string, float>& scales) {
    graph_.set_sources({name});
    Node* value = entries.size() == 1 ? entries[0] : ops::concat(entries, 0);
    if (scales.contains(name)) {
      output_codings_[name] = {scales.at(name)};
      value = ops::cast(
          ops::apply(Function::round, {ops::div(ops::cast(value, DType::f32), scales.at(name))}), DType::i32);
    }
    graph_.add_output(name, value);
  }

  const Graph& source_;
  const Adapter& adapter_;
  Graph graph_;
  std::set<std::string> names_;
  /// The cameras' decoded uint8 pixels, in the model's layout.
  std::vector<Node*> pixels_;
  std::map<std::string, Coding> input_codings_;
  std::map<std::string, Coding> output_codings_;
};

}  // namespace

Adapted adapt(const Graph& graph, const Adapter& adapter, const std::map<std::string, float>& output_scales) {
  return Adaptation(graph, adapter).run(output_scales);
}

}  // namespace intaglio::io_adapters
