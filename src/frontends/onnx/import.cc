#include "frontends/onnx/import.h"

#include <set>

#include "compiler/ops/layout.h"
#include "compiler/ops/pointwise.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/float64.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/problems.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

const Importer& importer_for(const SourceNode& node) {
  const auto found = importers().find(qualified_name(node));
  if (node.domain == "com.microsoft.nchwc") {
    refuse(
        "ONNX Runtime wrote this for one CPU's layout. Use the original file, or save it with "
        "ORT_ENABLE_EXTENDED");
  }
  if (found == importers().end()) {
    refuse("this operator is not supported. Export the model without it, and compute it outside the model");
  }
  return found->second;
}

/// The tensors of one graph, by name. A branch of an If also sees the tensors of the graphs around it.
struct Scope {
  const SourceGraph& source;
  Scope* outer = nullptr;
  /// Null for a value whose node has failed.
  std::map<std::string, Node*, std::less<>> values;
};

class Import {
 public:
  explicit Import(const SourceModel& model) : model_(model), float64_(model.graph) {}

  Graph run(std::span<const TensorSpec> inputs, ModelFacts* facts) {
    Scope scope{model_.graph};
    for (const TensorSpec& input : inputs) {
      const std::string& name = input.name;
      require(!scope.values.contains(name), "the model has two inputs named ", quote(name));
      graph_.set_sources({name});
      scope.values[name] = ops::cast(graph_.add_input(name, {input.dtype, input.shape}, input.bounded_axes),
                                     computed_type(input.dtype));
    }
    import_nodes(scope);
    for (const auto& [name, value] : scope.values) {
      if (facts != nullptr && value != nullptr)
        (*facts)[name] = {value->dtype(), value->shape(), !value->type.is_static(), value->value};
    }
    problems_.report();
    for (size_t number = 0; number < model_.labelled.size(); ++number) {
      const auto found = scope.values.find(model_.labelled[number]);
      if (found != scope.values.end() && found->second != nullptr)
        found->second->add_label({number, iota(found->second->rank())});
    }

    require(!model_.graph.outputs.empty(), "the model has no outputs. Export it again.");
    std::set<std::string> seen;
    for (const auto& [name, dtype, shape, symbols, annotation] : model_.graph.outputs) {
      if (!seen.insert(name).second) continue;
      graph_.set_sources({name});
      Node* value = value_of(scope, name);
      graph_.add_output(
          name, dtype && is_float(*dtype) && is_float(value->dtype()) ? ops::cast(value, *dtype) : value);
    }
    graph_.prune();
    return std::move(graph_);
  }

 private:
  Node* value_of(Scope& scope, const std::string& name) {
    if (const auto found = scope.values.find(name); found != scope.values.end()) return found->second;
    const auto stored = scope.source.initializers.find(name);
    if (stored != scope.source.initializers.end())
      return scope.values[name] = add_constant(graph_, stored->second);
    require(scope.outer != nullptr, "nothing in the model gives the tensor ", quote(name),
            ". Export it again");
    return value_of(*scope.outer, name);
  }

  void import_nodes(Scope& scope) {
    const std::vector<const SourceNode*> nodes = needed_nodes(scope.source);
    std::set<std::string_view> wanted;
    for (const SourceValue& output : scope.source.outputs) wanted.insert(output.name);
    for (const SourceNode* node : nodes)
      std::ranges::copy(names_read_by(*node), std::inserter(wanted, wanted.end()));

    for (const SourceNode* node : nodes) {
      try {
        if (const std::optional results = import_node(scope, *node))
          define_outputs(scope, *node, *results, wanted);
      } catch (const Error& error) {
        problems_.add(*node, error);
      }
      for (const std::string& output : node->outputs) scope.values.try_emplace(output, nullptr);
    }
  }

  static void define_outputs(Scope& scope, const SourceNode& node, const std::vector<Node*>& results,
                             const std::set<std::string_view>& wanted) {
    for (size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || !wanted.contains(name)) continue;
      if (index >= results.size() || results[index] == nullptr) {
        refuse("its output ", index, " (", quote(name), ") is not supported. Export the model without it");
      }
      // The transposes around a convolution cancel later, so the node beneath them gets the name too.
      for (Node* value = results[index]; value->name.empty(); value = value->input(0)) {
        value->name = name;
        if (!value->is(ops::kTranspose)) break;
      }
      scope.values[name] = results[index];
    }
  }

  /// Returns nothing if the producer of an input has failed to import.
  std::optional<std::vector<Node*>> import_node(Scope& scope, const SourceNode& node) {
    const Importer& importer = importer_for(node);
    std::vector<Node*> inputs;
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? nullptr : value_of(scope, name));
      if (!name.empty() && inputs.back() == nullptr) return std::nullopt;
    }
    const auto opset = model_.opsets.find(node.domain);
    require(opset != model_.opsets.end(), "the model names no opset for its domain. Export it again");
    const Call call(graph_, node, inputs, opset->second);
    graph_.set_sources({node.name});
    if (importer.name == "If") return import_if(scope, node, call);

    std::vector<Node*> results = importer.import(call).values;
    float64_.check(node, inputs);
    // A short list that is computed from a partly bounded shape is split into scalars, so that its static
    // sizes become constants.
    if (importer.name == "Shape" ||
        std::ranges::any_of(inputs, [&](const Node* input) { return from_shapes_.contains(input); })) {
      for (Node*& result : results) {
        if (result != nullptr && !result->is_constant() && ops::is_short_list(*result))
          from_shapes_.insert(result = ops::traced(result));
      }
    }
    return results;
  }

  std::optional<std::vector<Node*>> import_if(Scope& scope, const SourceNode& node, const Call& call) {
    Node* condition = ops::scalar_at(call.input(0), 0);
    if (const std::optional known = condition->uniform_value())
      return import_branch(scope, call, *known != 0 ? "then_branch" : "else_branch");

    std::optional results = import_branch(scope, call, "then_branch");
    const std::optional others = import_branch(scope, call, "else_branch");
    if (!results || !others) return std::nullopt;
    require(results->size() == others->size(), "its branches differ in their number of outputs");
    graph_.set_sources({node.name});
    for (size_t i = 0; i < results->size(); ++i)
      (*results)[i] = choose_branch(condition, (*results)[i], (*others)[i]);
    return results;
  }

  std::optional<std::vector<Node*>> import_branch(Scope& scope, const Call& call, std::string_view name) {
    Scope branch{*call.get<std::shared_ptr<const SourceGraph>>(name), &scope};
    float64_.add_initializers(branch.source);
    import_nodes(branch);
    std::vector<Node*> results;
    for (const SourceValue& output : branch.source.outputs) {
      if (results.emplace_back(value_of(branch, output.name)) == nullptr) return std::nullopt;
    }
    return results;
  }

  const SourceModel& model_;
  Float64Check float64_;
  Graph graph_;
  std::set<const Node*> from_shapes_;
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

Graph import_model(const SourceModel& model, std::span<const TensorSpec> inputs, ModelFacts* facts) {
  return Import(model).run(inputs, facts);
}

}  // namespace intaglio::onnx
