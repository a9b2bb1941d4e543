#include "quantize/names.h"

#include <set>

#include "ops/ops.h"

namespace intaglio::quantize {

std::vector<std::string> name_values(const Graph& graph) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (const Node* node : graph.nodes()) {
    std::string stem = node->name;
    if (!node->sources.empty() && node->is(ops::kConv)) stem = node->sources.front();
    if (stem.empty()) stem = node->sources.empty() ? node->op->name : node->sources.back();
    std::string name = stem;
    while (!taken.insert(name).second) name = text(stem, '#', ++repeats[stem] + 1);
    names.push_back(std::move(name));
  }
  return names;
}

std::string some_of(const std::vector<std::string>& items) {
  const size_t named = std::min<size_t>(items.size(), 5);
  return text(join(std::span(items).first(named), ", "),
              named < items.size() ? text(", and ", items.size() - named, " more") : "");
}

}  // namespace intaglio::quantize
