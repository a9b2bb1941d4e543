#include "compiler/import/imported_model.h"

#include "compiler/heads/settle.h"
#include "compiler/import/fixed_inputs.h"
#include "compiler/ops/sizes.h"
#include "compiler/passes/passes.h"
#include "compiler/quantize/control/weights_digest.h"

namespace intaglio {
namespace {

Graph import_fixing_inputs(onnx::SourceModel& model, std::span<const TensorSpec> inputs,
                           onnx::ModelFacts& facts, const SampleSource* samples,
                           std::vector<std::string>& notes) {
  while (true) {
    try {
      return onnx::import_model(model, inputs, &facts);
    } catch (const Error&) {
      if (!fix_agreed_inputs(model, inputs, facts, samples, notes)) throw;
    }
  }
}

}  // namespace

ImportedModel import_and_simplify(onnx::SourceModel model, const std::vector<TensorSpec>& inputs,
                                  const Request& request, std::vector<std::string>& notes,
                                  const SampleSource* samples) {
  if (std::ranges::count(inputs, DType::f64, &TensorSpec::dtype) > 0)
    notes.emplace_back("the model takes float64, but is computed in float32, with about 7 digits");
  onnx::ModelFacts facts;
  model.fixed_inputs = given_values(request.options, inputs);
  ImportedModel imported{model.path, control::weights_digest(model),
                         import_fixing_inputs(model, inputs, facts, samples, notes)};
  imported.fixed_inputs = model.fixed_inputs;
  imported.adapter = io_adapters::make_adapter(request.options.interface, request.options.preprocessing,
                                               model, facts, inputs, notes);
  for (size_t index = 0; index < inputs.size(); ++index)
    imported.adapter.inputs[index].multiples = ops::multiples_of(*imported.graph.inputs()[index]);
  if (request.target.place && ops::has_sizes(imported.graph)) {
    fail(ErrorKind::unsupported,
         "a chip needs a fixed height and width. Give an --input-shape that has no <= there. With "
         "--save-plan and "
         "--plan, one calibration serves several sizes.");
  }
  if (request.target.place) imported.placements = request.target.place(model, facts);
  imported.input_uses = find_input_uses(imported.graph);
  for (const auto* values : {&model.graph.inputs, &model.graph.outputs}) {
    for (const onnx::SourceValue& value : *values) imported.annotations[value.name] = value.annotation;
  }
  for (const onnx::SourceNode& node : model.graph.nodes) {
    if (!node.module.empty()) imported.modules[node.name] = node.module;
  }
  imported.head = heads::settle_head(heads::choose_head(model, request.options), request.options,
                                     imported.graph, imported.adapter);
  model = {};
  facts = {};
  passes::simplify(imported.graph);
  return imported;
}

}  // namespace intaglio
