#include "frontends/torch/recording.h"

#include "frontends/onnx/node_order.h"
#include "support/fail.h"

namespace intaglio::training {
namespace {

/// Hands each node to the first debug output that needs it.
class NodeClaims {
 public:
  explicit NodeClaims(onnx::SourceGraph& graph) {
    for (onnx::SourceNode& node : graph.nodes) {
      for (const std::string& output : node.outputs) producers_[output] = &node;
    }
  }

  /// The tensor that a debug output is a copy of.
  [[nodiscard]] std::string original_of(std::string tensor) const {
    while (producers_.contains(tensor) && producers_.at(tensor)->op_type == "Identity")
      tensor = producers_.at(tensor)->inputs.at(0);
    return tensor;
  }

  /// Claims the unclaimed nodes that the debug outputs depend on, and gives them in the model's order.
  std::set<onnx::SourceNode*> claim(const std::vector<std::string>& debug_outputs) {
    std::set<onnx::SourceNode*> nodes;
    std::vector<std::string_view> wanted(debug_outputs.begin(), debug_outputs.end());
    while (!wanted.empty()) {
      const auto producer = producers_.find(wanted.back());
      wanted.pop_back();
      if (producer == producers_.end() || !claimed_.insert(producer->second).second) continue;
      nodes.insert(producer->second);
      std::ranges::copy(onnx::names_read_by(*producer->second), std::back_inserter(wanted));
    }
    return nodes;
  }

 private:
  std::map<std::string, onnx::SourceNode*, std::less<>> producers_;
  std::set<const onnx::SourceNode*> claimed_;
};

}  // namespace

Recording::Recording(onnx::SourceModel& model, std::vector<Call> calls) : calls_(std::move(calls)) {
  NodeClaims claims(model.graph);
  std::set<std::string> debug_outputs;
  for (size_t index = 0; index < calls_.size(); ++index) {
    const Call& call = calls_[index];
    for (size_t position = 0; position < call.arguments.size(); ++position) {
      model.labelled.push_back(claims.original_of(call.arguments[position]));
      arguments_.push_back({index, position});
    }
    // Nodes that first appear behind an argument, such as a write through a view, are not this call's work.
    claims.claim(call.arguments);
    std::set<onnx::SourceNode*> nodes = claims.claim(call.results);
    std::erase_if(
        nodes, [](const auto* node) { return node->op_type == "Identity" || node->op_type == "Constant"; });
    const auto layer = std::ranges::find_if(nodes, [](const onnx::SourceNode* node) {
      return node->op_type.starts_with("Conv") || node->op_type == "Gemm" || node->op_type == "MatMul";
    });
    int number = 0;
    for (onnx::SourceNode* node : nodes) {
      const bool is_main = node == (layer != nodes.end() ? *layer : *nodes.rbegin());
      node->name = is_main ? call.key : text(call.key, ':', node->op_type, ++number);
      calls_by_node_[node->name] = index;
    }
    debug_outputs.insert(call.arguments.begin(), call.arguments.end());
    debug_outputs.insert(call.results.begin(), call.results.end());
  }
  std::erase_if(model.graph.outputs,
                [&](const onnx::SourceValue& output) { return debug_outputs.contains(output.name); });
}

std::set<size_t> Recording::calls_of(const Node& node) const {
  std::set<size_t> calls;
  for (const std::string& source : node.sources) {
    if (const auto found = calls_by_node_.find(source); found != calls_by_node_.end())
      calls.insert(found->second);
  }
  return calls;
}

std::optional<size_t> Recording::layer_of(const Node& node) const {
  for (const size_t call : calls_of(node)) {
    if (calls_[call].layer_input) return call;
  }
  return std::nullopt;
}

}  // namespace intaglio::training
