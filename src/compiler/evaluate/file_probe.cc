#include "compiler/evaluate/file_probe.h"

#include "compiler/ops/ops.h"
#include "program/container.h"
#include "support/shape.h"

namespace intaglio {
namespace {

View add_spec(std::string name, const View& like, Space space, std::vector<TensorSpec>& specs) {
  specs.push_back({std::move(name), like.dtype, like.shape});
  return {space,       static_cast<uint32_t>(specs.size() - 1),
          0,           like.dtype,
          like.shape,  dense_strides(like.shape),
          like.lengths};
}

bool overlap(const View& a, const View& b) {
  return a.space == b.space && a.index == b.index && a.offset < b.offset + extent_of(b) &&
         b.offset < a.offset + extent_of(a);
}

bool chooses_entries(const Node& node) {
  return node.is(ops::kTopIndices) || node.is(ops::kSuppress) || node.is(ops::kTruePositions) ||
         ops::is_truncation(node);
}

bool has_kind_of(const Step& step, const Node& node) {
  if (!node.is(ops::kCast)) return step.kind.name() == node.op->name;
  return step.kind.name() == steps::Convert::kName && step.output.dtype == node.dtype() &&
         step.inputs[0].dtype == node.input(0)->dtype();
}

/// The steps that choose entries, with the nodes that they compute. Quantizing changes neither their shapes
/// nor their order.
std::vector<std::pair<size_t, const Node*>> match_selections(const Program& program, const Graph& graph) {
  std::vector<std::pair<size_t, const Node*>> matches;
  std::set<size_t> taken;
  for (const Node* node : graph.nodes()) {
    if (!chooses_entries(*node)) continue;
    for (size_t index = 0; index < program.steps.size(); ++index) {
      const Step& step = program.steps[index];
      if (!has_kind_of(step, *node) || step.output.shape != node->shape() ||
          step.inputs[0].shape != node->input(0)->shape() || !taken.insert(index).second)
        continue;
      matches.emplace_back(index, node);
      break;
    }
  }
  return matches;
}

/// Another step may count the mask before `reader` runs, so the mask is replaced right after its last write.
void force_mask(size_t reader, size_t id, ProgramEditor& editor) {
  const View mask = editor.program.steps[reader].inputs[0];
  size_t place = reader;
  while (place > 0 && !overlap(editor.program.steps[place - 1].output, mask)) --place;
  editor.copy_before(place, mask, editor.add_output(probe::own_mask_key(id), mask));
  editor.copy_before(place, editor.add_input(probe::selection_key(id), mask), mask);
}

}  // namespace

ProgramEditor::ProgramEditor(const Model& model) {
  Container container = read_container(model.bytes());
  program = std::move(container.program);
  constants = container.constants;
}

View ProgramEditor::add_input(std::string name, const View& like) {
  return add_spec(std::move(name), like, Space::input, program.inputs);
}

View ProgramEditor::add_output(std::string name, const View& like) {
  return add_spec(std::move(name), like, Space::output, program.outputs);
}

void ProgramEditor::copy_before(size_t step, const View& from, const View& to) {
  add_before(step, {.kind = steps::Copy(), .inputs = {from}, .output = to});
}

Model ProgramEditor::finish() && {
  for (size_t index = 0; index < program.steps.size(); ++index)
    add_before(index, std::move(program.steps[index]));
  program.steps.clear();
  for (auto& [place, step] : added_) program.steps.push_back(std::move(step));
  return Model::from_bytes(write_container(program, constants));
}

Model probe_of_file(const Model& model, const Graph& graph, const quantize::Criteria& criteria) {
  ProgramEditor editor(model);
  for (TensorSpec& output : editor.program.outputs) output.name = probe::output_key(output.name);
  // Each selection and stand-in is handled once, though several steps may read it.
  std::set<size_t> forced(criteria.selections.begin(), criteria.selections.end());
  std::map<size_t, std::string> stand_ins;
  for (const quantize::JudgedValue& value : criteria.values) {
    if (!value.output) stand_ins[value.id] = probe::value_key(value);
  }
  for (const auto& [index, node] : match_selections(editor.program, graph)) {
    const Step& step = editor.program.steps[index];
    for (size_t operand = 0; operand < step.inputs.size(); ++operand) {
      if (const auto stand_in = stand_ins.extract(node->input(operand)->id))
        editor.copy_before(index, step.inputs[operand],
                           editor.add_output(stand_in.mapped(), step.inputs[operand]));
    }
    if (node->is(ops::kTruePositions) && forced.erase(node->input(0)->id) > 0)
      force_mask(index, node->input(0)->id, editor);
    if (forced.erase(node->id) > 0)
      editor.copy_before(index + 1, editor.add_input(probe::selection_key(node->id), step.output),
                         step.output);
  }
  return std::move(editor).finish();
}

}  // namespace intaglio
