#include "compiler/chip.h"

#include "ops/ops.h"
#include "quantize/boundaries.h"

namespace intaglio {

void adopt_target(CompileOptions& options) {
  if (!options.target) return;
  options.target->march = targets::march_named(options.target->march).name;
  if (options.precision == Precision::float32) return;
  options.activation_scales = ActivationScales::per_tensor;
  options.symmetric = true;
}

Chip::Chip(const targets::March& march, targets::Placements placements)
    : march_(&march), placements_(std::move(placements)) {
  for (size_t index = 0; index < placements_.nodes.size(); ++index)
    by_name_[placements_.nodes[index].name] = index;
}

const targets::Placement* Chip::placement_of(const Node& node) const {
  const auto found = node.sources.empty() ? by_name_.end() : by_name_.find(node.sources.front());
  return found == by_name_.end() ? nullptr : &placements_.nodes[found->second];
}

std::set<quantize::Edge> Chip::boundaries(const Graph& graph) const {
  return quantize::find_boundaries(graph, [&](const Node& node) {
    const targets::Placement* placement = placement_of(node);
    return placement != nullptr && placement->is_on_chip();
  });
}

void Chip::constrain(const Graph& graph, quantize::Pins& pins) const {
  for (const Node* node : graph.nodes()) {
    const targets::Placement* placement = placement_of(*node);
    if (placement == nullptr) continue;
    if (!placement->is_on_chip()) {
      if (node->is(ops::kConv))
        pins.constraints.float_layers.emplace(
            node->id, text("on ", march_->name, " it runs on the CPU: ", placement->reason));
      continue;
    }
    const bool is_trusted = placement->device == targets::Device::unknown && march_->reads_int16("Conv");
    if (is_trusted || march_->reads_int16(placement->op_type) || node->is(ops::kTranspose) ||
        node->is(ops::kReshape))
      continue;
    if (quantize::multiplies_codes(*node)) pins.narrow_values.insert(node->input(0)->id);
    if (!quantize::moved_inputs(*node).empty()) pins.narrow_values.insert(node->id);
    for (const Node* input : node->inputs) {
      const bool is_grid = node->is(ops::kGridSample) && input == node->input(1);
      if (quantize::is_boundary(*input) && !is_grid) pins.narrow_values.insert(input->input(0)->id);
    }
  }
}

}  // namespace intaglio
