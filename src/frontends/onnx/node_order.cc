#include "frontends/onnx/node_order.h"

#include <set>

#include "support/fail.h"

namespace intaglio::onnx {

std::vector<std::string_view> names_read_by(const SourceNode& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const auto& [key, attribute] : node.attributes) {
    const auto* graph = std::get_if<std::shared_ptr<const SourceGraph>>(&attribute);
    if (graph == nullptr) continue;
    std::set<std::string_view> own;
    for (const SourceValue& input : (*graph)->inputs) own.insert(input.name);
    std::vector<std::string_view> inner;
    for (const SourceNode& part : (*graph)->nodes) {
      own.insert(part.outputs.begin(), part.outputs.end());
      std::ranges::copy(names_read_by(part), std::back_inserter(inner));
    }
    for (const SourceValue& output : (*graph)->outputs) inner.emplace_back(output.name);
    std::ranges::copy_if(inner, std::back_inserter(names),
                         [&](std::string_view name) { return !own.contains(name); });
  }
  return names;
}

std::vector<const SourceNode*> needed_nodes(const SourceGraph& graph) {
  std::map<std::string_view, const SourceNode*> producers;
  for (const SourceNode& node : graph.nodes) {
    for (const std::string& output : node.outputs) {
      require(output.empty() || producers.emplace(output, &node).second, "two nodes write the tensor ",
              quote(output));
    }
  }
  std::set<const SourceNode*> needed;
  std::vector<std::string_view> wanted;
  for (const SourceValue& output : graph.outputs) wanted.push_back(output.name);
  while (!wanted.empty()) {
    const auto producer = producers.find(wanted.back());
    wanted.pop_back();
    if (producer == producers.end() || !needed.insert(producer->second).second) continue;
    std::ranges::copy(names_read_by(*producer->second), std::back_inserter(wanted));
  }

  // Kahn's algorithm, always taking the ready node that is first in the file.
  std::map<const SourceNode*, int> waiting;
  std::multimap<const SourceNode*, const SourceNode*> readers;
  std::set<const SourceNode*> ready;
  for (const SourceNode* node : needed) {
    for (const std::string_view input : names_read_by(*node)) {
      if (const auto producer = producers.find(input); producer != producers.end()) {
        readers.emplace(producer->second, node);
        ++waiting[node];
      }
    }
    if (!waiting.contains(node)) ready.insert(node);
  }
  std::vector<const SourceNode*> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (auto [reader, end] = readers.equal_range(order.back()); reader != end; ++reader) {
      if (--waiting[reader->second] == 0) ready.insert(reader->second);
    }
  }
  require(order.size() == needed.size(), "the model's nodes form a cycle. Export it again.");
  return order;
}

}  // namespace intaglio::onnx
