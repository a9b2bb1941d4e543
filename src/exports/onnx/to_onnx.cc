#include "exports/onnx/to_onnx.h"

#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "exports/onnx/rewrites.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

/// The operators that only prepare the inputs of a node of a newer opset.
const std::set<std::string_view> kHelpers = {"Cast", "Mul", "Reshape", "Transpose"};

int64_t oldest_opset_for(const Node& node, bool writes_marks) {
  if (node.is(kMark) && writes_marks) return size_of(static_cast<DType>(node.integer("type"))) == 2 ? 21 : 13;
  if (node.is(ops::kGridSample)) return node.input(0)->rank() == 4 ? 16 : 20;
  if (node.is(ops::kRoiAlign) && node.integer("half_pixel") != 0) return 16;
  if (node.is(ops::kScatter) && node.integer("reduction") >= 0)
    return node.integer("reduction") < static_cast<int64_t>(Reduction::min) ? 16 : 18;
  if (node.dtype() == DType::bf16) return 13;
  if (node.op->function && node.dtype() != DType::boolean && !takes_floats(*node.op->function)) return 18;
  return node.is(Function::pow) && node.dtype() != DType::f32 ? 12 : 11;
}

onnx::SourceValue describe(const std::string& name, const Node& value, std::span<const Count> open_axes) {
  onnx::SourceValue described{name, value.dtype(), value.shape(), std::vector<std::string>(value.rank())};
  for (const Count& count : open_axes) {
    if (count.tensor != name) continue;
    (*described.shape)[count.axis] = -1;
    described.symbols[count.axis] = count.name;
  }
  return described;
}

const Node& input_named(const Graph& graph, const std::string& name) {
  return **std::ranges::find(graph.inputs(), name, &Node::name);
}

/// Computes the counts from the shapes of the inputs, and pads the inputs to their capacities.
void measure_inputs(const Padded& padded, Writer& writer) {
  Draft& draft = writer.draft;
  for (const auto& [name, tensor, axis] : padded.input_counts) {
    draft.set_stem(name);
    const Node& input = input_named(padded.graph, tensor);
    const std::string length = draft.add("Gather", {draft.add("Shape", {tensor}), draft.list({axis})});
    writer.define(input_named(padded.graph, name), {length, {0}});
    Shape at_end(2 * input.rank());
    at_end[input.rank() + axis] = 1;
    const std::string pads =
        draft.add("Mul", {draft.add("Sub", {draft.list({input.shape()[axis]}), length}), draft.list(at_end)});
    writer.define(input, {draft.add("Pad", {writer.value(input).tensor, pads}), iota(input.rank())});
  }
}

void add_outputs(const Padded& padded, std::span<const Count> open_axes, Writer& writer) {
  Draft& draft = writer.draft;
  const std::vector<GraphOutput>& outputs = padded.graph.outputs();
  for (const auto& [name, value] : std::span(outputs).first(outputs.size() - open_axes.size())) {
    draft.set_stem(name);
    std::string tensor = writer.read(*value);
    for (const Count& count : open_axes) {
      if (count.tensor != name) continue;
      const std::string length =
          writer.read(*std::ranges::find(outputs, count.name, &GraphOutput::name)->value);
      tensor = draft.add("Slice", {tensor, draft.list({0}), length, draft.list({count.axis})});
    }
    draft.add_output(tensor, describe(name, *value, open_axes));
  }
}

}  // namespace

Written to_onnx(const Graph& graph, const OnnxStyle& style) {
  Padded padded = pad_lengths(graph);
  if (!style.writes_marks) {
    replace_constant_scatters(padded.graph);
    flatten_concats(padded.graph);
  }
  int64_t opset = style.opset;
  std::set<std::string> reserved;
  for (const Node* node : padded.graph.nodes()) {
    if (!style.keeps_opset) opset = std::max(opset, oldest_opset_for(*node, style.writes_marks));
  }
  for (const Node* input : padded.graph.inputs()) reserved.insert(input->name);
  for (const GraphOutput& output : padded.graph.outputs()) reserved.insert(output.name);

  Draft draft(opset, std::move(reserved));
  Writer writer(draft, style.writes_marks);
  writer.avoids_average_pools = style.avoids_average_pools;
  writer.aligns_corners = style.aligns_corners;
  const std::span open_inputs =
      std::span(padded.input_counts).first(style.keeps_lengths ? padded.input_counts.size() : 0);
  for (const Node* input :
       std::span(padded.graph.inputs()).first(padded.graph.inputs().size() - open_inputs.size())) {
    draft.graph().inputs.push_back(describe(input->name, *input, open_inputs));
    writer.define(*input, {input->name, iota(input->rank())});
  }
  if (style.keeps_lengths) measure_inputs(padded, writer);
  std::set<std::string> newer_nodes;
  for (const Node* node : padded.graph.nodes()) {
    if (node->is(kInput) || node->is_constant()) continue;
    const size_t first = draft.graph().nodes.size();
    writer.write(*node);
    if (oldest_opset_for(*node, style.writes_marks) <= opset) continue;
    for (const onnx::SourceNode& written : std::span(draft.graph().nodes).subspan(first)) {
      if (!kHelpers.contains(written.op_type)) newer_nodes.insert(written.name);
    }
  }
  add_outputs(padded,
              std::span(padded.output_counts).first(style.keeps_lengths ? padded.output_counts.size() : 0),
              writer);
  return {std::move(draft).finish(),      std::move(writer.marked_inputs), std::move(writer.filters),
          std::move(padded.input_counts), std::move(padded.output_counts), std::move(newer_nodes)};
}

}  // namespace intaglio::exports
