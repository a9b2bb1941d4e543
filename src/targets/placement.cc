#include "targets/placement.h"

#include "base/nearest.h"
#include "onnx/importer.h"
#include "onnx/node_order.h"

namespace intaglio::targets {
namespace {

void check_names(const onnx::SourceModel& model, const Target& target) {
  std::vector<std::string> known;
  known.reserve(model.graph.nodes.size());
  for (const onnx::SourceNode& node : model.graph.nodes) known.push_back(node.name);
  for (const std::vector<std::string>* names : {&target.on_cpu, &target.on_bpu}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(known, name) == 0)
        fail(ErrorKind::invalid_argument, "the model has no node ", quote(name), " to place. ",
             suggest_nearest(name, known));
    }
  }
}

std::string first_breach(const Rules& rules, const NodeView& node) {
  std::vector<Limit> limits = rules.general_limits;
  if (const auto own = rules.limits.find(node.op_type()); own != rules.limits.end())
    limits.insert(limits.end(), own->second.begin(), own->second.end());
  for (const Limit& limit : limits) {
    if (std::string breach = limit(node); !breach.empty()) return breach;
  }
  return "";
}

Placement place(const onnx::SourceNode& node, const NodeView& view, const Target& target) {
  const Rules& rules = march_named(target.march).rules();
  const std::string op = onnx::qualified_name(node);
  const auto on = [&](Device device, std::string reason) {
    return Placement{node.name, op, device, std::move(reason), rules.unimplemented.contains(op)};
  };
  if (rules.unimplemented.contains(op)) return on(Device::cpu, "the vendor's runtime does not implement it");
  if (std::ranges::count(target.on_cpu, node.name) > 0) return on(Device::cpu, "the config puts it there");
  if (rules.cpu.contains(op)) return on(Device::cpu, "the BPU has no such operator");
  if (!rules.bpu.contains(op) && !rules.bpu_when_forced.contains(op)) {
    return on(Device::unknown, text("the vendor's table does not say",
                                    rules.remarks.contains(op) ? text("; ", rules.remarks.at(op)) : ""));
  }
  if (view.outputs().empty()) return on(Device::unknown, "its shapes are not known");
  if (std::string breach = first_breach(rules, view); !breach.empty())
    return on(Device::cpu, std::move(breach));
  if (rules.bpu_when_forced.contains(op) && std::ranges::count(target.on_bpu, node.name) == 0)
    return on(Device::cpu, "it goes to the BPU only if node_info or run_on_bpu says so");
  return on(Device::bpu, "");
}

}  // namespace

std::string_view name_of(Device device) {
  return std::array{"BPU", "CPU", "unknown"}[static_cast<size_t>(device)];
}

Placements place_nodes(const onnx::SourceModel& model, const onnx::ModelFacts& facts, const Target& target) {
  check_names(model, target);
  Placements placements;
  std::map<std::string_view, size_t> producers;
  std::set<std::string_view> crossing;
  for (const onnx::SourceNode* node : onnx::needed_nodes(model.graph)) {
    const NodeView view(*node, model, facts);
    const auto is_constant = [](const onnx::TensorFacts* tensor) { return tensor->value != nullptr; };
    if (!view.outputs().empty() && std::ranges::all_of(view.outputs(), is_constant)) {
      ++placements.folded;
      continue;
    }
    Placement placement = place(*node, view, target);
    for (const std::string_view input : onnx::names_read_by(*node)) {
      if (!producers.contains(input)) continue;
      const Placement& before = placements.nodes[producers.at(input)];
      if (before.is_on_chip() != placement.is_on_chip()) crossing.insert(input);
      const bool leaves_chip = before.is_on_chip() && !placement.is_on_chip();
      placement.subgraph = std::max(placement.subgraph, before.subgraph + (leaves_chip ? 1 : 0));
    }
    for (const std::string& output : node->outputs) {
      if (!output.empty()) producers[output] = placements.nodes.size();
    }
    placements.nodes.push_back(std::move(placement));
  }
  placements.crossings = std::ssize(crossing);
  return placements;
}

}  // namespace intaglio::targets
