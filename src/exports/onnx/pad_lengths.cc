// Entries beyond a length may hold anything. So before an op that would mix them into valid entries, or use
// them as indices, they are set to neutral values.
#include "exports/onnx/pad_lengths.h"

#include <cmath>
#include <set>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/axes.h"
#include "support/dtype.h"

namespace intaglio::exports {
namespace {

using namespace ops;

class Padder {
 public:
  explicit Padder(const Graph& source) : source_(source), copies_(source.nodes().size()) {
    for (const Node* input : source.inputs()) names_.insert(input->name);
    for (const GraphOutput& output : source.outputs()) names_.insert(output.name);
    has_lengths_ =
        std::ranges::any_of(source.nodes(), [](const Node* node) { return !node->type.is_static(); });
  }

  Padded run() {
    for (const Node* input : source_.inputs())
      copies_[input->id] = graph_.add_input(input->name, {input->dtype(), input->shape()});
    for (const Node* input : source_.inputs()) {
      for (const Node* length : input->inputs) {
        const Count& count =
            input_counts_.emplace_back(count_of(input->name, *input, length->integer("axis")));
        graph_.set_sources({count.name});
        copies_[length->id] = reshape(graph_.add_input(count.name, {DType::i64, {1}}), {});
      }
    }
    for (const Node* node : source_.nodes()) {
      if (copies_[node->id] != nullptr) continue;
      graph_.set_sources(node->sources);
      Node* copy = copies_[node->id] = node->is_constant() ? graph_.add_constant(node->value) : pad(*node);
      if (copy->name.empty() && node->type.is_static()) copy->name = node->name;
    }
    for (const auto& [name, value] : source_.outputs()) graph_.add_output(name, masked(*value, 0));
    for (const auto& [name, value] : source_.outputs()) {
      for (const int64_t axis : value->type.bounded_axes())
        graph_.add_output(output_counts_.emplace_back(count_of(name, *value, axis)).name,
                          reshape(length(*value, axis), {1}));
    }
    graph_.prune();
    return {std::move(graph_), std::move(input_counts_), std::move(output_counts_)};
  }

 private:
  Count count_of(const std::string& tensor, const Node& value, int64_t axis) {
    std::string name = text(tensor, "_count", value.type.bounded_axes().size() > 1 ? text(axis) : "");
    while (!names_.insert(name).second) name += '_';
    return {name, tensor, axis};
  }

  Node* length(const Node& value, int64_t axis) {
    const Dim dim = value.type.dim(axis);
    return dim.length == nullptr ? length_of(graph_, dim) : copies_[dim.length->id];
  }

  /// `padded` has the dimensions of `value`, and gets `filler` beyond the length of this axis.
  Node* mask_axis(Node* padded, const Node& value, int64_t axis, double filler) {
    if (value.type.dim(axis).length == nullptr) return padded;
    if (padded->dtype() == DType::boolean) filler = filler > 0 ? 1 : 0;
    return where(compare(Function::less, onnx::positions_along(*padded, axis), length(value, axis)), padded,
                 filler);
  }

  Node* mask_all(Node* padded, const Node& value, double filler) {
    for (const int64_t axis : value.type.bounded_axes()) padded = mask_axis(padded, value, axis, filler);
    return padded;
  }

  Node* masked(const Node& value, double filler) { return mask_all(copies_[value.id], value, filler); }
  Node* masked(const Node& value, int64_t axis, double filler) {
    return mask_axis(copies_[value.id], value, axis, filler);
  }

  /// Negative indices count from the length, and not from the capacity.
  Node* indices_into(const Node& data, int64_t axis, const Node& indices, double filler) {
    Node* copy = copies_[indices.id];
    const bool must_wrap = data.type.dim(axis).length != nullptr || filler != 0;
    if (must_wrap) copy = where(compare(Function::less, copy, 0.0), add(copy, length(data, axis)), copy);
    return mask_all(copy, indices, filler);
  }

  Node* append(const Node& node) {
    const int64_t axis = node.axis();
    Node* positions = counting(graph_, {node.shape()[axis]});
    Node* indices = positions;
    Node* start = length_of(graph_, {0});
    int64_t offset = 0;
    std::vector<Node*> parts;
    for (const Node* part : parts_of(node)) {
      if (!parts.empty())
        indices = where(compare(Function::less, positions, start), indices,
                        add(sub(positions, start), static_cast<double>(offset)));
      parts.push_back(copies_[part->id]);
      start = add(start, length(*part, axis));
      offset += part->shape()[axis];
    }
    return gather(concat(parts, axis), axis, min(indices, static_cast<double>(offset - 1)));
  }

  /// Updates beyond the length go to a spare entry.
  Node* scatter_padded(const Node& node) {
    const Node& data = *node.input(0);
    const int64_t axis = node.axis();
    const int64_t size = data.shape()[axis];
    Node* longer = concat({copies_[data.id], slice(copies_[data.id], axis, 0, 1)}, axis);
    Node* indices = indices_into(data, axis, *node.input(2), static_cast<double>(size));
    return slice(graph_.add(kScatter, {longer, copies_[node.input(1)->id], indices}, node.attributes), axis,
                 0, size);
  }

  Node* pad(const Node& node) {
    std::vector<Node*> inputs = node.inputs;
    for (Node*& input : inputs) input = copies_[input->id];
    const Node& x = *node.input(0);
    if (node.is(kLimit) || node.is(kConform))
      return slice(inputs[0], node.axis(), 0, node.shape()[node.axis()]);
    if (node.is(kUnlimit)) return masked(x, node.axis(), 0);
    if (node.is(kRegroup) || node.is(kReshape)) return reshape(inputs[0], node.shape());
    if (node.is(kAppend)) return append(node);
    if (node.is(kScatter))
      return x.type.is_static() && node.input(2)->type.is_static()
                 ? graph_.add(kScatter, inputs, node.attributes)
                 : scatter_padded(node);
    ensure(node.op->padding.value != kOwnPadding, "no rule pads ", node.op->name);
    for (size_t index = 0; index < inputs.size(); ++index) {
      const std::optional neutral = node.op->padding.value(node, index);
      if (!neutral) continue;
      const Node& input = *node.input(index);
      inputs[index] = neutral->are_indices ? indices_into(x, node.axis(), input, neutral->value)
                      : neutral->axis      ? masked(input, *neutral->axis, neutral->value)
                                           : masked(input, neutral->value);
    }
    if ((node.is(Function::div) || node.is(Function::fmod)) && has_lengths_ && !is_float(node.dtype())) {
      // Other runtimes stop at an integer division by zero.
      inputs[1] = where(compare(Function::equal, inputs[1], 0.0), 1.0, inputs[1]);
    }
    return graph_.add(*node.op, inputs, node.attributes);
  }

  const Graph& source_;
  Graph graph_;
  std::vector<Node*> copies_;
  std::set<std::string> names_;
  bool has_lengths_;
  std::vector<Count> input_counts_;
  std::vector<Count> output_counts_;
};

}  // namespace

Padded pad_lengths(const Graph& graph) {
  if (has_sizes(graph)) {
    fail(ErrorKind::unsupported,
         "an export needs a fixed height and width. Keep this calibration with --save-plan, and compile each "
         "size "
         "with --plan and an --input-shape that has no <= there.");
  }
  return Padder(graph).run();
}

}  // namespace intaglio::exports
