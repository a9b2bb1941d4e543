#include "frontends/torch/readings.h"

#include "compiler/ops/ops.h"
#include "compiler/quantize/structure/boundaries.h"
#include "frontends/torch/roundings.h"
#include "support/shape.h"

namespace intaglio::training {
namespace {

using quantize::is_boundary;

class LayoutPlanner {
 public:
  LayoutPlanner(const ImportedModel& model, const Recording& recording)
      : recording_(recording), calls_(recording.calls()), layout_{model.graph.clone()} {}

  Layout run(const Request& request, const Placements& placements) {
    mark_roundings(layout_.graph, request, placements, recording_);
    quantize::Constraints& constraints = layout_.pins.constraints;
    constraints.one_scale_per_tensor = request.options.activation_scales == ActivationScales::per_tensor;
    keep_layers_in_float(constraints);
    quantize::constrain_to_placements(graph_, request.target, placements, layout_.pins);
    layout_.structure = quantize::plan_structure(graph_, constraints);
    find_results();
    share_scales(constraints);
    keep_what_training_can_round();
    find_readings();
    return std::move(layout_);
  }

 private:
  [[nodiscard]] bool is_coded(const Node& value) const { return layout_.structure.coded.contains(value.id); }

  void keep_layers_in_float(quantize::Constraints& constraints) const {
    for (const Node* node : graph_.nodes()) {
      if (!quantize::multiplies_codes(*node)) continue;
      const std::optional layer = recording_.layer_of(*node);
      if (!layer) {
        constraints.float_layers[node->id] = "training cannot round the weights inside this function";
      } else if (calls_[*layer].is_float) {
        constraints.float_layers[node->id] = "its module was prepared in float";
      }
    }
  }

  void find_results() {
    std::vector<const Node*> last_readers(graph_.nodes().size());
    for (const Node* node : graph_.nodes()) {
      for (const Node* input : node->inputs) last_readers[input->id] = node;
      if (is_boundary(*node) || node->is(ops::kTranspose)) continue;
      for (const size_t call : recording_.calls_of(*node)) layout_.results[call] = node;
      for (const Label& label : node->labels) {
        if (const size_t call = recording_.argument_of(label).call; calls_[call].is_stub)
          layout_.results[call] = node;
      }
    }
    const auto fuses_with_reader = [&](const Node& value) {
      const Node* reader = last_readers[value.id];
      return reader != nullptr && std::ranges::count(reader->inputs, &value) == value.readers &&
             (reader->op->function || !reader->moved_inputs().empty());
    };
    for (auto& [call, value] : layout_.results) {
      while (!is_coded(*value) && fuses_with_reader(*value)) value = last_readers[value->id];
    }
    std::erase_if(layout_.results, [&](const auto& result) { return !is_coded(*result.second); });
  }

  void share_scales(quantize::Constraints& constraints) {
    std::map<std::string, std::vector<size_t>> sharers;
    for (const auto& [call, value] : layout_.results) {
      if (!calls_[call].shared_scale.empty()) sharers[calls_[call].shared_scale].push_back(value->id);
      // A scale that the user has fixed is one for all channels.
      if (calls_[call].range && calls_[call].range->method == RangeMethod::fixed)
        constraints.shared.push_back({value->id});
    }
    for (const auto& [name, values] : sharers) constraints.shared.push_back(values);
    if (!constraints.shared.empty()) layout_.structure = quantize::plan_structure(graph_, constraints);
  }

  /// The inputs that a node could read rounded. A model's input with no boundary exists in float anyway.
  [[nodiscard]] std::vector<const Node*> coded_inputs(const Node& node) const {
    std::vector<const Node*> inputs;
    if (is_boundary(node) || layout_.structure.kernels.contains(node.id)) return inputs;
    std::ranges::copy_if(node.inputs, std::back_inserter(inputs), [&](const Node* input) {
      return is_coded(*input) && !input->is_constant() && !is_boundary(*input) &&
             (!input->is(kInput) || before_boundaries_.contains(input));
    });
    return inputs;
  }

  /// A call gets each argument once, so its nodes either all read rounded values or all read exact ones.
  void keep_what_training_can_round() {
    std::vector<bool>& reads_rounded = layout_.structure.reads_rounded;
    for (const Node* node : graph_.nodes()) {
      if (is_boundary(*node)) before_boundaries_.insert(node->input(0));
      if (node->is(ops::kTranspose)) reads_rounded[node->id] = false;
    }
    std::vector<bool> reads_exact;
    std::ranges::transform(calls_, std::back_inserter(reads_exact),
                           [](const Call& call) { return call.is_float || call.is_view; });
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const Node* node : graph_.nodes()) {
        const std::vector<const Node*> inputs = coded_inputs(*node);
        if (inputs.empty() || node->is(ops::kTranspose)) continue;
        const std::set<size_t> calls = recording_.calls_of(*node);
        const auto is_argument = [&](const Node* input) {
          return !labels_between(*input, *node, recording_).empty();
        };
        if (reads_rounded[node->id] && std::ranges::all_of(inputs, is_argument) &&
            std::ranges::none_of(calls, [&](size_t call) { return bool{reads_exact[call]}; }))
          continue;
        reads_rounded[node->id] = false;
        for (const size_t call : calls) {
          has_changed |= !reads_exact[call];
          reads_exact[call] = true;
        }
      }
    }
  }

  void add_reading(const Node& value, const Label& label) {
    const quantize::ScaleLayout& scales = layout_.structure.coded.at(value.id);
    Reading reading{recording_.argument_of(label), &value, label.order, scales.scales};
    if (scales.is_uniform()) {
      reading.scales.resize(1);
    } else {
      reading.axis = inverse_order(label.order)[scales.axis] - value.rank();
    }
    readings_.try_emplace(reading.argument, reading);
  }

  void add_readings(const Node& value, const Node& reader) {
    for (const Label& label : labels_between(value, reader, recording_)) {
      const Call& call = recording_.call_of(label);
      if (!call.is_view && !call.layer_input) add_reading(untransposed(value), label);
    }
  }

  void find_readings() {
    const std::set<size_t> stubbed = find_stubbed(graph_, recording_);
    for (const Node* node : graph_.nodes()) {
      for (const size_t call : recording_.calls_of(*node)) {
        const std::optional position = calls_[call].layer_input;
        if (!position || !layout_.structure.kernels.contains(node->id)) continue;
        readings_.try_emplace(
            {call, *position},
            Reading{{call, *position}, node->input(0), {}, layout_.structure.input_scales(*node)});
      }
      for (const Label& label : node->labels) {
        if (recording_.call_of(label).is_stub && is_coded(*node)) add_reading(*node, label);
      }
      for (const Node* input : coded_inputs(*node)) {
        // A value joined to a stub's result is rounded at the join, since no later call may read it.
        const bool joins_stub = stubbed.contains(node->id) && !stubbed.contains(input->id) &&
                                is_coded(*node) && !node->moved_inputs().empty();
        if (layout_.structure.reads_rounded[node->id] || joins_stub) add_readings(*input, *node);
      }
      for (const Node* input : node->inputs) {
        if (is_boundary(*input)) add_readings(*input->input(0), *node);
      }
    }
    for (auto& [argument, reading] : readings_) layout_.readings.push_back(std::move(reading));
  }

  const Recording& recording_;
  const std::vector<Call>& calls_;
  std::set<const Node*> before_boundaries_;
  std::map<Argument, Reading> readings_;
  Layout layout_;
  const Graph& graph_ = layout_.graph;
};

}  // namespace

Layout lay_out(const Request& request, const ImportedModel& model, const Recording& recording) {
  return LayoutPlanner(model, recording).run(request, model.placements);
}

}  // namespace intaglio::training
