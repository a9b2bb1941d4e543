#include "compiler/ir/text_form.h"
#include "compiler/passes/passes.h"
#include "support/characters.h"

namespace intaglio::passes {
namespace {

/// Only small constants are compared: they are the ones that exporters repeat.
constexpr int64_t kLargestComparedConstant = 1024;

/// Equal for two nodes exactly when they compute the same.
std::string key_of(const Node& node) {
  std::string key = text(node.op->name, ' ', node.dtype(), ' ', node.shape());
  // Inputs go by address, since a constant that is folded during a rewrite may share another node's id.
  for (const Node* input : node.inputs) key += text(' ', reinterpret_cast<uintptr_t>(input));
  for (const auto& [name, attribute] : node.attributes)
    key += text(' ', name, '=', attribute_text(attribute));
  if (node.is_constant()) key.append(" ").append(as_characters(node.value->bytes()));
  return key;
}

}  // namespace

void merge_duplicates(Graph& graph) {
  std::map<std::string, Node*> seen;
  graph.rewrite([&](Node& node) -> Node* {
    if (node.is(kInput) || (node.is_constant() && node.size() > kLargestComparedConstant)) return nullptr;
    Node* first = seen.try_emplace(key_of(node), &node).first->second;
    if (first != &node && !node.is_constant()) first->add_sources(node);
    return first;
  });
}

}  // namespace intaglio::passes
