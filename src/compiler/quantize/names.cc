#include "compiler/quantize/names.h"

#include <set>

#include "compiler/ops/ops.h"

namespace intaglio::quantize {
namespace {

/// Appends #2, #3 and so on to a name that is taken.
class UniqueNames {
 public:
  std::string take(const std::string& stem) {
    std::string name = stem;
    while (!taken_.insert(name).second) name = text(stem, '#', ++repeats_[stem] + 1);
    return name;
  }

 private:
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

}  // namespace

bool is_layer(const Node& node) { return node.is(ops::kConv) || node.is(ops::kMatMul); }

std::vector<std::string> name_values(const Graph& graph) {
  std::vector<std::string> names(graph.nodes().size());
  UniqueNames unique;
  for (const Node* node : graph.nodes()) {
    if (!node->name.empty()) names[node->id] = unique.take(node->name);
  }
  for (const Node* node : graph.nodes()) {
    if (!node->name.empty()) continue;
    // Saved plans call a boundary by its function.
    const std::string_view op = node->op->function ? traits_of(*node->op->function).name : node->op->name;
    names[node->id] = unique.take(node->sources.empty() ? text(op) : text(node->sources.back(), ':', op));
  }
  return names;
}

std::map<size_t, std::string> name_layers(const Graph& graph) {
  std::map<size_t, std::string> names;
  UniqueNames unique;
  for (const Node* node : graph.nodes()) {
    if (is_layer(*node))
      names[node->id] = unique.take(node->sources.empty() ? text(node->op->name) : node->sources.front());
  }
  return names;
}

std::string describe_value(const Node& value) {
  return value.name.empty() ? "a value inside " + describe_sources(value) : quote(value.name);
}

}  // namespace intaglio::quantize
