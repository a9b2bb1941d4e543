#include "compiler/io_adapters/adapter.h"

#include "compiler/io_adapters/camera.h"
#include "compiler/io_adapters/edges.h"
#include "samples/input_names.h"
#include "support/nearest.h"

namespace intaglio::io_adapters {
namespace {

const TensorSpec& input_named(const std::string& name, std::span<const TensorSpec> inputs) {
  if (name.empty() && inputs.size() == 1) return inputs[0];
  const auto found = std::ranges::find(inputs, name, &TensorSpec::name);
  if (found == inputs.end()) {
    fail(ErrorKind::invalid_argument, name.empty() ? "no input is named" : "there is no input " + quote(name),
         ", but ", models_inputs(names_of(inputs)), ". Name one of them.");
  }
  return *found;
}

/// The shape of the input once the nodes after it are removed.
const Shape& outer_shape(const TensorSpec& input, const Adapter& adapter) {
  const auto removed = adapter.removed_at_inputs.find(input.name);
  return removed == adapter.removed_at_inputs.end() ? input.shape : removed->second.back().result_shape;
}

void check_batches(const Adapter& adapter) {
  if (adapter.batch < 1 || adapter.batch > kLargestBatch)
    fail(ErrorKind::invalid_argument, "the input batch is ", adapter.batch, ". Give 1 to ", kLargestBatch,
         ".");
  for (const TensorSpec& input : adapter.inputs) {
    const Shape& shape = outer_shape(input, adapter);
    const bool is_fixed = !shape.empty() && input.bounded_axes.empty();
    if (adapter.batch > 1 && (!is_fixed || shape[0] != 1)) {
      fail(ErrorKind::invalid_argument, "an input batch of ", adapter.batch,
           " needs a first dimension of 1 and fixed sizes, but input ", quote(input.name), " is ", shape,
           ". Leave the batch at 1.");
    }
    if (adapter.separate_inputs.contains(input.name) &&
        (!is_fixed || shape[0] < 1 || shape[0] > kLargestBatch)) {
      fail(ErrorKind::invalid_argument, "input ", quote(input.name), " is ", shape_text(input),
           ", so it has no batch of up to ", kLargestBatch, " to separate. Separate only other inputs.");
    }
  }
}

}  // namespace

bool Adapter::changes_inputs() const {
  return !cameras.empty() || batch > 1 || !separate_inputs.empty() || !removed_at_inputs.empty() ||
         !coded_inputs.empty();
}

bool Adapter::removes_nodes() const {
  return !removed_at_inputs.empty() || !removed_at_outputs.empty() || !coded_inputs.empty() ||
         !coded_outputs.empty();
}

Interface Adapter::in_float() const {
  Interface interface{.batch = batch,
                      .separate_batch = {separate_inputs.begin(), separate_inputs.end()},
                      .output_nodes = output_nodes};
  for (const auto& [name, camera] : cameras) interface.cameras.push_back(camera);
  for (const RemovedNodes* side : {&removed_at_inputs, &removed_at_outputs}) {
    for (const auto& [name, nodes] : *side)
      std::ranges::copy(names_of(nodes), std::back_inserter(interface.removed_names));
  }
  return interface;
}

std::map<std::string, Preprocessing> Adapter::preprocessing() const {
  std::map<std::string, Preprocessing> by_input;
  for (const auto& [name, camera] : cameras) by_input[name] = *camera.preprocessing;
  return by_input;
}

void select_outputs(onnx::SourceModel& model, std::span<const std::string> nodes) {
  if (nodes.empty()) return;
  const std::vector<onnx::SourceNode>& all = model.graph.nodes;
  model.graph.outputs.clear();
  for (const std::string& name : nodes) {
    if (const auto node = std::ranges::find(all, name, &onnx::SourceNode::name); node != all.end()) {
      for (const std::string& output : node->outputs) {
        if (!output.empty()) model.graph.outputs.push_back({output});
      }
    } else if (std::ranges::any_of(all, [&](const onnx::SourceNode& other) {
                 return std::ranges::count(other.outputs, name) > 0;
               })) {
      model.graph.outputs.push_back({name});
    } else {
      fail(ErrorKind::invalid_argument, "the model has no node ", quote(name), " to take an output from. ",
           suggest_nearest(name, names_of(all)));
    }
  }
}

Adapter make_adapter(const Interface& interface, const Preprocessing& preprocessing,
                     const onnx::SourceModel& model, const onnx::ModelFacts& facts,
                     std::span<const TensorSpec> inputs, std::vector<std::string>& notes) {
  Adapter adapter{.inputs = {inputs.begin(), inputs.end()},
                  .batch = interface.batch,
                  .output_nodes = interface.output_nodes};
  for (Camera camera : interface.cameras) {
    const TensorSpec& input =
        with_context("the input format", [&]() -> auto& { return input_named(camera.input, inputs); });
    camera.input = input.name;
    camera.preprocessing = camera.preprocessing.value_or(preprocessing);
    check_camera(camera, input);
    if (!adapter.cameras.emplace(input.name, camera).second)
      fail(ErrorKind::invalid_argument, "input ", quote(input.name), " is given two formats. Keep one.");
  }
  for (const std::string& name : interface.separate_batch) {
    if (name == "*") {
      for (const TensorSpec& input : inputs) adapter.separate_inputs.insert(input.name);
    } else {
      adapter.separate_inputs.insert(
          with_context("the batch to separate", [&] { return input_named(name, inputs).name; }));
    }
  }
  find_removed_nodes(interface, model.graph, facts, adapter, notes);
  check_batches(adapter);
  return adapter;
}

}  // namespace intaglio::io_adapters
