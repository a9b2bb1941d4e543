#include "onnx/import.h"

#include <set>

#include "base/dtype.h"
#include "onnx/importer.h"
#include "onnx/node_order.h"
#include "onnx/problems.h"
#include "ops/pointwise.h"

namespace intaglio::onnx {
namespace {

const Importer& importer_for(const SourceNode& node) {
  const auto found = importers().find(qualified_name(node));
  if (found == importers().end()) {
    refuse("this operator is not supported. Export the model without it, and compute it outside the model");
  }
  return found->second;
}

class Import {
 public:
  explicit Import(const SourceModel& model) : model_(model) {}

  Graph run(std::span<const TensorSpec> inputs) {
    for (const TensorSpec& input : inputs) {
      require(!values_.contains(input.name), "the model has two inputs named ", quote(input.name));
      graph_.set_sources({input.name});
      values_[input.name] =
          ops::cast(graph_.add_input(input.name, {input.dtype, input.shape}), computed_type(input.dtype));
    }
    for (const SourceNode* node : needed_nodes(model_.graph)) {
      try {
        import_node(*node);
      } catch (const Error& error) {
        problems_.add(*node, error);
      }
      for (const std::string& output : node->outputs) values_.try_emplace(output, nullptr);
    }
    problems_.report();

    require(!model_.graph.outputs.empty(), "the model has no outputs. Export it again.");
    std::set<std::string> seen;
    for (const auto& [name, dtype, shape] : model_.graph.outputs) {
      if (!seen.insert(name).second) continue;
      graph_.set_sources({name});
      Node* value = value_of(name);
      graph_.add_output(
          name, dtype && is_float(*dtype) && is_float(value->dtype()) ? ops::cast(value, *dtype) : value);
    }
    graph_.prune();
    return std::move(graph_);
  }

 private:
  /// Null if the node that should give it has failed.
  Node* value_of(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    const auto stored = model_.graph.initializers.find(name);
    require(stored != model_.graph.initializers.end(), "nothing in the model gives the tensor ", quote(name),
            ". Export it again");
    return values_[name] = add_constant(graph_, stored->second);
  }

  void import_node(const SourceNode& node) {
    const Importer& importer = importer_for(node);
    std::vector<Node*> inputs;
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? nullptr : value_of(name));
      if (!name.empty() && inputs.back() == nullptr) return;
    }
    const auto opset = model_.opsets.find(node.domain);
    require(opset != model_.opsets.end(), "the model names no opset for its domain. Export it again");

    graph_.set_sources({node.name});
    const std::vector<Node*> results = importer.import(Call(graph_, node, inputs, opset->second)).values;
    for (size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || index >= results.size() || results[index] == nullptr) {
        if (is_read(name))
          refuse("its output ", index, " (", quote(name), ") is not supported. Export the model without it");
        continue;
      }
      if (results[index]->name.empty()) results[index]->name = name;
      values_[name] = results[index];
    }
  }

  [[nodiscard]] bool is_read(const std::string& name) const {
    const auto reads = [&](const SourceNode& node) { return std::ranges::count(node.inputs, name) > 0; };
    return !name.empty() && (std::ranges::any_of(model_.graph.nodes, reads) ||
                             std::ranges::count(model_.graph.outputs, name, &SourceValue::name) > 0);
  }

  const SourceModel& model_;
  Graph graph_;
  std::map<std::string, Node*> values_;
  Problems problems_;
};

}  // namespace

void check_operators(const SourceModel& model) {
  if (const auto opset = model.opsets.find("");
      opset != model.opsets.end() && (opset->second < kOldestOpset || opset->second > kNewestOpset)) {
    refuse("the model has opset ", opset->second, ", but Intaglio reads ", kOldestOpset, " to ", kNewestOpset,
           ". Export it with one of those, or convert it with onnx.version_converter.");
  }
  Problems problems;
  for (const SourceNode* node : needed_nodes(model.graph)) {
    try {
      importer_for(*node);
    } catch (const Error& error) {
      problems.add(*node, error);
    }
  }
  problems.report();
}

Graph import_model(const SourceModel& model, std::span<const TensorSpec> inputs) {
  return Import(model).run(inputs);
}

}  // namespace intaglio::onnx
