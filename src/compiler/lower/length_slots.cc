#include "compiler/lower/length_slots.h"

#include <numeric>

#include "compiler/ops/sizes.h"

namespace intaglio::lower {
namespace {

bool is_identity(const Shape& table) {
  return std::ranges::equal(table, iota(std::ssize(table)), {}, {}, [](int64_t index) { return index + 1; });
}

}  // namespace

LengthSlots::LengthSlots(const Graph& graph, Program& program) : program_(program) {
  for (const Node* input : graph.inputs()) {
    for (const Node* length : input->inputs) slots_.emplace(length->id, program.length_count++);
  }
  for (const Node* node : graph.nodes()) {
    if (node->is(kSize) && node->input(0)->is(kInputLength) && is_identity(node->integers("table")))
      slots_[node->id] = add_size({.slot = slots_.at(node->input(0)->id)});
  }
  for (Node* node : graph.nodes()) {
    for (const int64_t axis : node->type.bounded_axes()) {
      const Dim dim = node->type.dim(axis);
      if (ops::is_size(dim)) slot_of(dim);
      if (!slots_.contains(dim.length->id)) slots_[dim.length->id] = program.length_count++;
    }
    for (Node* input : node->inputs) {
      if (input->is(kSize) && !node->is(kSize)) slot_of({1, input});
    }
  }
  for (const auto& [name, value] : graph.outputs()) {
    if (value->is(kSize)) slot_of({1, value});
  }
}

int64_t LengthSlots::add_size(Size size) {
  is_size_.resize(std::max<size_t>(is_size_.size(), size.slot + 1));
  is_size_[size.slot] = true;
  return program_.sizes.emplace_back(std::move(size)).slot;
}

std::optional<int64_t> LengthSlots::find(const Node& length) const {
  const auto found = slots_.find(length.id);
  return found == slots_.end() ? std::nullopt : std::optional(found->second);
}

int64_t LengthSlots::slot_of(Dim dim) {
  if (dim.length == nullptr) {
    require(std::in_range<int32_t>(dim.size), "a size is out of range");
    if (!constants_.contains(dim.size))
      constants_[dim.size] = add_size({program_.length_count++, {}, {static_cast<int32_t>(dim.size)}});
    return constants_[dim.size];
  }
  const Node& node = *dim.length;
  if (const std::optional slot = find(node)) return *slot;
  Size size;
  for (Node* input : node.inputs) size.arguments.push_back(slot_of({1, input}));
  if (node.attributes.contains("table")) {
    size.table.assign(node.integers("table").begin(), node.integers("table").end());
  } else {
    size.function = static_cast<Function>(node.integer("function"));
    if (node.inputs.size() == 1) size.arguments.push_back(slot_of({node.integer("constant")}));
  }
  size.slot = program_.length_count++;
  return slots_[node.id] = add_size(std::move(size));
}

void LengthSlots::add_rule(const Node& node, Dim left, Dim right, bool may_be_larger) {
  const SizeRule rule{slot_of(left), slot_of(right), may_be_larger, node.sources};
  const auto is_same = [&](const SizeRule& other) {
    return other.left == rule.left && other.right == rule.right && other.may_be_larger == may_be_larger;
  };
  if (rule.left != rule.right && std::ranges::none_of(program_.size_rules, is_same))
    program_.size_rules.push_back(rule);
}

}  // namespace intaglio::lower
