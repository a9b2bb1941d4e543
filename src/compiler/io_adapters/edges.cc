#include "compiler/io_adapters/edges.h"

#include "compiler/ops/ops.h"
#include "support/shape.h"

namespace intaglio::io_adapters {
namespace {

constexpr auto kRemovable =
    std::to_array<std::string_view>({"Quantize", "Dequantize", "Transpose", "Reshape", "Cast", "Softmax"});

class EdgeFinder {
 public:
  EdgeFinder(const onnx::SourceGraph& graph, const onnx::ModelFacts& facts, Adapter& adapter)
      : facts_(facts), adapter_(adapter) {
    for (const onnx::SourceNode& node : graph.nodes) {
      for (const std::string& input : node.inputs) readers_[input].push_back(&node);
      for (const std::string& output : node.outputs) producers_[output] = &node;
    }
    for (const onnx::SourceValue& output : graph.outputs) {
      readers_[output.name].push_back(nullptr);
      output_ends_[output.name] = output.name;
    }
    for (const TensorSpec& input : adapter.inputs) {
      if (!adapter.cameras.contains(input.name)) input_ends_[input.name] = input.name;
    }
  }

  /// Removes nodes for which `is_wanted` holds, as long as one is next to an input or an output.
  void remove(const std::function<bool(const onnx::SourceNode&)>& is_wanted) {
    const auto can_remove = [&](const onnx::SourceNode* node) {
      return node != nullptr && is_removable(*node) && is_wanted(*node);
    };
    for (auto& [output, end] : output_ends_) {
      for (; can_remove(producers_[end]); end = producers_[end]->inputs[0])
        adapter_.removed_at_outputs[output].push_back(describe(*producers_[end]));
    }
    for (auto& [input, end] : input_ends_) {
      while (readers_[end].size() == 1 && can_remove(readers_[end][0])) {
        const onnx::SourceNode& node = *readers_[end][0];
        // A softmax cannot be undone, and no node is removed from both sides.
        if (node.op_type == "Softmax" || node.inputs[0] != end || has_removed(node.name)) break;
        adapter_.removed_at_inputs[input].push_back(describe(node));
        end = node.outputs[0];
      }
    }
  }

  /// Makes inputs take codes: all if `name` is "". A config names a Quantize after its input, with a suffix.
  bool code_inputs(const std::string& name) {
    return code(input_ends_, adapter_.coded_inputs,
                [&](const std::string& end) { return name.empty() || name.starts_with(end + "_"); });
  }

  /// Makes outputs give codes. A config names a Dequantize after the node or the tensor before it.
  bool code_outputs(const std::string& name) {
    // Its suffix is the word that ends in "Dequantize", as in NAME_Dequantize or NAME_QDequantize.
    const std::string stem = name.substr(0, name.rfind('_', name.rfind("Dequantize")));
    const bool has_suffix = name.find("Dequantize", stem.size()) != std::string::npos;
    return code(output_ends_, adapter_.coded_outputs, [&](const std::string& end) {
      return name.empty() || (has_suffix && stem == end) ||
             (producers_[end] != nullptr && producers_[end]->name == (has_suffix ? stem : name));
    });
  }

  [[nodiscard]] bool has_removed(const std::string& name) const { return removed_.contains(name); }

 private:
  using Ends = std::map<std::string, std::string>;

  bool code(const Ends& ends, std::set<std::string>& coded,
            const std::function<bool(const std::string&)>& is_meant) {
    bool has_found = false;
    for (const auto& [outer, end] : ends) {
      if (!is_meant(end) || !facts_.contains(end) || facts_.at(end).dtype != DType::f32) continue;
      coded.insert(outer);
      has_found = true;
    }
    return has_found;
  }

  [[nodiscard]] bool is_removable(const onnx::SourceNode& node) const {
    const auto is_plain = [&](const std::string& name) {
      return facts_.contains(name) && !facts_.at(name).is_bounded && facts_.at(name).value == nullptr;
    };
    return node.domain.empty() && std::ranges::count(kRemovable, node.op_type) > 0 && !node.inputs.empty() &&
           !node.outputs.empty() && is_plain(node.inputs[0]) && is_plain(node.outputs[0]);
  }

  RemovedNode describe(const onnx::SourceNode& node) {
    removed_.insert(node.name);
    const onnx::TensorFacts& before = facts_.at(node.inputs[0]);
    const onnx::TensorFacts& after = facts_.at(node.outputs[0]);
    Shape order = iota(std::ssize(before.shape));
    std::ranges::reverse(order);
    if (node.op_type == "Transpose" && node.attributes.contains("perm"))
      order = std::get<Shape>(node.attributes.at("perm"));
    for (int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
    return {node.name, node.op_type, before.dtype, before.shape, after.dtype, after.shape, order};
  }

  const onnx::ModelFacts& facts_;
  Adapter& adapter_;
  /// Null stands for an output of the model.
  std::map<std::string, std::vector<const onnx::SourceNode*>> readers_;
  std::map<std::string, const onnx::SourceNode*> producers_;
  /// For each input and output, the tensor that is now outermost.
  Ends input_ends_;
  Ends output_ends_;
  std::set<std::string> removed_;
};

/// Rebuilds `value` without the nearest `op` before it. Null if more than moves and casts lie between.
Node* bypass(Node* value, const Op& op) {
  if (value->is(op)) return value->input(0);
  if (!value->is(ops::kReshape) && !value->is(ops::kTranspose) && !value->is(ops::kCast)) return nullptr;
  Node* before = bypass(value->input(0), op);
  return before == nullptr ? nullptr : value->graph->add(*value->op, {before}, value->attributes);
}

}  // namespace

std::string_view checked_removable_type(std::string_view type) {
  const auto* found = std::ranges::find(kRemovable, lower_case(type), lower_case);
  if (found == kRemovable.end())
    fail(ErrorKind::invalid_argument, "nodes of the type ", quote(type),
         " cannot be removed. Choose from: ", join(kRemovable, ", "), ".");
  return *found;
}

void find_removed_nodes(const Interface& interface, const onnx::SourceGraph& graph,
                        const onnx::ModelFacts& facts, Adapter& adapter, std::vector<std::string>& notes) {
  if (interface.removed_types.empty() && interface.removed_names.empty()) return;
  EdgeFinder finder(graph, facts, adapter);
  std::set<std::string_view> types;
  for (const std::string& word : interface.removed_types) {
    const std::string_view type = *types.insert(checked_removable_type(word)).first;
    finder.remove([&](const onnx::SourceNode& node) { return node.op_type == type; });
  }
  finder.remove([&](const onnx::SourceNode& node) {
    return std::ranges::count(interface.removed_names, node.name) > 0;
  });
  if (types.contains("Quantize")) finder.code_inputs("");
  if (types.contains("Dequantize")) finder.code_outputs("");
  for (const std::string& name : interface.removed_names) {
    if (!finder.has_removed(name) && !finder.code_outputs(name) && !finder.code_inputs(name))
      notes.push_back(text("no node ", quote(name),
                           " that can be removed is next to an input or an output, so it stays"));
  }
}

Node* undo(const RemovedNode& removed, Node* result, bool is_at_output) {
  if (removed.op_type == "Transpose") return ops::transpose(result, inverse_order(removed.order));
  if (removed.op_type == "Reshape") return ops::reshape(result, removed.shape);
  if (removed.op_type == "Softmax") {
    Node* logits = bypass(result, ops::kSoftmax);
    ensure(logits != nullptr, "the softmax ", quote(removed.name), " is not at its output");
    return logits;
  }
  Node* uncast = is_at_output && result->dtype() != removed.dtype ? bypass(result, ops::kCast) : nullptr;
  return ops::cast(uncast != nullptr ? uncast : result, removed.dtype);
}

Node* redo(const RemovedNode& removed, Node* value) {
  if (removed.op_type == "Transpose") return ops::transpose(value, removed.order);
  return removed.op_type == "Reshape" ? ops::reshape(value, removed.result_shape)
                                      : ops::cast(value, removed.result_dtype);
}

}  // namespace intaglio::io_adapters
