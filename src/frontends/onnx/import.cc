#include "frontends/onnx/import.h"

#include <set>

#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/float64.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/problems.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

/// Limits the nodes of all branches and iterations together.
constexpr int64_t kMostUnrolledNodes = 100'000;

const Importer& importer_for(const SourceNode& node) {
  const auto found = importers().find(qualified_name(node));
  if (node.domain == "com.microsoft.nchwc") {
    refuse(
        "ONNX Runtime wrote this for one CPU's layout. Use the original file, or save it with "
        "ORT_ENABLE_EXTENDED");
  }
  if (found == importers().end()) {
    refuse(
        "this operator is not supported. If it comes near the end, cut the model before it with "
        "--output-node "
        "(output_nodes= in Python), and compute the rest yourself. Or export the model without it");
  }
  return found->second;
}

/// The values of one graph, by name. A subgraph also sees those of the graphs around it.
struct Scope {
  const SourceGraph& source;
  Scope* outer = nullptr;
  /// As in `Context`.
  Node* runs = nullptr;
  /// Empty for a value whose node has failed.
  std::map<std::string, std::optional<Value>, std::less<>> values;

  /// Null for a sequence, and for a name that has no value.
  [[nodiscard]] Node* tensor(std::string_view name) const {
    const auto found = values.find(name);
    Node* const* node =
        found != values.end() && found->second ? std::get_if<Node*>(&*found->second) : nullptr;
    return node != nullptr ? *node : nullptr;
  }
};

/// Ends the import of a node that depends on another, whose problem is on record.
struct AlreadyReported : std::exception {};

using InputAxes = std::set<std::pair<int64_t, int64_t>>;

/// Ends an import in which a window has shown that more axes are heights and widths.
struct FoundSizes : std::exception {
  explicit FoundSizes(InputAxes all) : axes(std::move(all)) {}
  InputAxes axes;
};

class Import {
 public:
  /// `sizes` are the axes that are heights and widths, each as the number of its input and of the axis.
  Import(const SourceModel& model, InputAxes sizes, bool keeps_recurrences_whole)
      : model_(model),
        sizes_(std::move(sizes)),
        keeps_recurrences_whole_(keeps_recurrences_whole),
        float64_(model.graph) {}

  Graph run(std::span<const TensorSpec> inputs, ModelFacts* facts) {
    Scope scope{model_.graph};
    for (const TensorSpec& input : inputs) {
      const std::string& name = input.name;
      require(!scope.values.contains(name), "the model has two inputs named ", quote(name));
      graph_.set_sources({name});
      Node* x = graph_.add_input(name, {input.dtype, input.shape}, input.bounded_axes);
      for (const int64_t axis : input.bounded_axes) {
        if (sizes_.contains({std::ssize(graph_.inputs()) - 1, axis}))
          x = ops::conform(x, axis, *ops::as_size(x->type.dim(axis).length, true));
      }
      if (model_.fixed_inputs.contains(name)) x = graph_.add_constant(model_.fixed_inputs.at(name));
      scope.values[name] = ops::cast(x, computed_type(input.dtype));
    }
    import_nodes(scope);
    if (InputAxes found = axes_with_sizes(); found.size() > sizes_.size()) throw FoundSizes(std::move(found));
    for (const auto& [name, unused] : scope.values) {
      if (const Node* value = scope.tensor(name); facts != nullptr && value != nullptr)
        (*facts)[name] = {value->dtype(), value->shape(), !value->type.is_static(), value->value,
                          deciding_inputs_.contains(name)};
    }
    problems_.report();
    for (size_t number = 0; number < model_.labelled.size(); ++number) {
      if (Node* value = scope.tensor(model_.labelled[number]))
        value->add_label({number, iota(value->rank())});
    }

    require(!model_.graph.outputs.empty(), "the model has no outputs. Export it again.");
    std::set<std::string> seen;
    for (const auto& [name, dtype, shape, symbols, annotation] : model_.graph.outputs) {
      if (!seen.insert(name).second) continue;
      graph_.set_sources({name});
      Node* value = tensor_in(value_of(scope, name), text("the output ", quote(name)));
      graph_.add_output(
          name, dtype && is_float(*dtype) && is_float(value->dtype()) ? ops::cast(value, *dtype) : value);
    }
    graph_.prune();
    return std::move(graph_);
  }

 private:
  [[nodiscard]] InputAxes axes_with_sizes() const {
    InputAxes axes = sizes_;
    for (const Node* node : graph_.nodes()) {
      if (node->is(kSize) && node->input(0)->is(kInputLength))
        axes.emplace(node->input(0)->integer("input"), node->input(0)->integer("axis"));
    }
    return axes;
  }

  /// `dequantizes` says whether the reader is a DequantizeLinear, which alone may read integers of 4 bits.
  Value value_of(Scope& scope, const std::string& name, bool dequantizes = false) {
    if (const auto found = scope.values.find(name); found != scope.values.end()) {
      if (!found->second) throw AlreadyReported();
      return *found->second;
    }
    if (const auto stored = scope.source.initializers.find(name); stored != scope.source.initializers.end()) {
      const SourceTensor& tensor = stored->second;
      if (tensor.is_widened && dequantizes) return graph_.add_constant(tensor.value);
      // The iterations of a loop share the constants of its body.
      Node*& constant = constants_[&tensor];
      if (constant == nullptr) constant = add_constant(graph_, tensor);
      scope.values[name] = constant;
      return constant;
    }
    require(scope.outer != nullptr, "nothing in the model gives the tensor ", quote(name),
            ". Export it again");
    return value_of(*scope.outer, name, dequantizes);
  }

  void import_nodes(Scope& scope) {
    const std::vector<const SourceNode*> nodes = needed_nodes(scope.source);
    std::set<std::string_view> wanted;
    for (const SourceValue& output : scope.source.outputs) wanted.insert(output.name);
    for (const SourceNode* node : nodes)
      std::ranges::copy(names_read_by(*node), std::inserter(wanted, wanted.end()));

    for (const SourceNode* node : nodes) {
      try {
        define_outputs(scope, *node, import_node(scope, *node), wanted);
      } catch (const AlreadyReported&) {  // NOLINT(bugprone-empty-catch)
      } catch (const NotConstant& error) {
        deciding_inputs_.insert(error.inputs.begin(), error.inputs.end());
        problems_.add(*node, error);
      } catch (const Error& error) {
        problems_.add(*node, error);
      }
      for (const std::string& output : node->outputs) scope.values.try_emplace(output);
    }
  }

  static void define_outputs(Scope& scope, const SourceNode& node, const std::vector<Value>& results,
                             const std::set<std::string_view>& wanted) {
    for (size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty() || !wanted.contains(name)) continue;
      Node* const* tensor = index < results.size() ? std::get_if<Node*>(&results[index]) : nullptr;
      if (index >= results.size() || (tensor != nullptr && *tensor == nullptr))
        refuse("its output ", index, " (", quote(name), ") is not supported. Export the model without it");
      scope.values[name] = results[index];
      if (tensor == nullptr) continue;
      // The transposes around a convolution cancel later, so the node beneath them gets the name too.
      for (Node* value = *tensor; value->name.empty(); value = value->input(0)) {
        value->name = name;
        if (!value->is(ops::kTranspose)) break;
      }
    }
  }

  std::vector<Value> import_node(Scope& scope, const SourceNode& node) {
    const Importer& importer = importer_for(node);
    std::vector<Value> inputs;
    std::vector<Node*> tensors;
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? nullptr : value_of(scope, name, node.op_type == "DequantizeLinear"));
      tensors.push_back(std::holds_alternative<Node*>(inputs.back()) ? std::get<Node*>(inputs.back())
                                                                     : nullptr);
    }
    const auto opset = model_.opsets.find(node.domain);
    require(opset != model_.opsets.end(), "the model names no opset for its domain. Export it again");
    const Context context{std::bind_front(&Import::import_subgraph, this, std::ref(scope), std::cref(node)),
                          scope.runs, keeps_recurrences_whole_};
    graph_.set_sources({node.name});
    std::vector<Value> results = importer.import({graph_, node, inputs, opset->second, context}).values;
    float64_.check(node, tensors);
    // A short list that is computed from a partly bounded shape is split into scalars, so that its static
    // sizes become constants.
    if (importer.name == "Shape" ||
        std::ranges::any_of(tensors, [&](const Node* input) { return from_shapes_.contains(input); })) {
      for (Value& result : results) {
        Node** list = std::get_if<Node*>(&result);
        if (list != nullptr && *list != nullptr && !(*list)->is_constant() && ops::is_short_list(**list))
          from_shapes_.insert(*list = ops::traced(*list));
      }
    }
    return results;
  }

  std::vector<Value> import_subgraph(Scope& outer, const SourceNode& node, const SourceGraph& source,
                                     std::span<const Value> inputs, Node* runs) {
    require(inputs.size() == source.inputs.size(), "it gives ", counted(std::ssize(inputs), "value"),
            " to a subgraph that takes ", source.inputs.size());
    subgraph_nodes_ += std::ssize(source.nodes) + 1;
    if (subgraph_nodes_ > kMostUnrolledNodes) {
      refuse("the model's loops unroll to over the limit of ", kMostUnrolledNodes,
             " nodes. Export the body by itself, and run the loop in your program");
    }
    Scope scope{source, &outer, runs};
    for (size_t index = 0; index < inputs.size(); ++index)
      scope.values[source.inputs[index].name] = inputs[index];
    float64_.enter(node, source);
    import_nodes(scope);
    std::vector<Value> results;
    results.reserve(source.outputs.size());
    for (const SourceValue& output : source.outputs) results.push_back(value_of(scope, output.name));
    graph_.set_sources({node.name});
    return results;
  }

  const SourceModel& model_;
  InputAxes sizes_;
  bool keeps_recurrences_whole_;
  Float64Check float64_;
  Graph graph_;
  std::set<const Node*> from_shapes_;
  std::set<std::string> deciding_inputs_;
  std::map<const SourceTensor*, Node*> constants_;
  int64_t subgraph_nodes_ = 0;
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
  // The nodes before the first window should know the sizes too, so the import starts again with them.
  bool is_whole = model.keeps_recurrences_whole;
  for (InputAxes sizes;;) {
    try {
      Graph graph = Import(model, sizes, is_whole).run(inputs, facts);
      if (is_whole || !ops::has_whole_recurrences(graph)) return graph;
      // A plan has one setting for all recurrences, so those of a fixed length follow this one.
      is_whole = true;
    } catch (const FoundSizes& found) {
      sizes = found.axes;
    }
  }
}

}  // namespace intaglio::onnx
