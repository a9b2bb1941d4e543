#include "frontends/onnx/problems.h"

#include "frontends/onnx/importer.h"

namespace intaglio::onnx {

void Problems::add(const SourceNode& node, const Error& error) {
  if (error.kind() != ErrorKind::unsupported)
    kind_ = error.kind() == ErrorKind::internal ? error.kind() : ErrorKind::invalid_model;
  const std::string op = qualified_name(node);
  auto group = std::ranges::find_if(
      groups_, [&](const Group& other) { return other.op == op && other.reason == error.what(); });
  if (group == groups_.end()) group = groups_.insert(group, {op, error.what()});
  group->nodes.push_back(quote(node.name));
}

void Problems::report() const {
  if (groups_.empty()) return;
  int64_t count = 0;
  std::string list;
  for (const auto& [op, reason, nodes] : groups_) {
    count += std::ssize(nodes);
    list += text("\n  ", printable(op), " (", nodes.size() == 1 ? "node " : "nodes ", join(nodes, ", "),
                 "): ", reason, reason.ends_with('.') ? "" : ".");
  }
  fail(kind_, "cannot compile ", counted(count, "node"), " of the model:", list);
}

}  // namespace intaglio::onnx
