#include "onnx/node_order.h"

#include <set>

#include "base/fail.h"

namespace intaglio::onnx {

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
    wanted.insert(wanted.end(), producer->second->inputs.begin(), producer->second->inputs.end());
  }

  // Kahn's algorithm, always taking the ready node that is first in the file.
  std::map<const SourceNode*, int> waiting;
  std::multimap<const SourceNode*, const SourceNode*> readers;
  std::set<const SourceNode*> ready;
  for (const SourceNode* node : needed) {
    for (const std::string& input : node->inputs) {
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
