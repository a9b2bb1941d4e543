#include "compiler/heads/settle.h"

#include "compiler/heads/decoding.h"
#include "samples/input_names.h"

namespace intaglio::heads {

std::optional<Head> choose_head(const onnx::SourceModel& model, const CompileOptions& options) {
  const HeadOptions& stated = options.head;
  // The metadata speaks of the model's own outputs.
  std::optional head =
      stated_head(stated, options.interface.output_nodes.empty() ? recognise_head(model) : std::nullopt);
  if (stated.min_score && !stated.decodes)
    fail(ErrorKind::invalid_argument,
         "--min-score is for a file that decodes. Add --decode, or leave it out.");
  if (stated.decodes && (options.target || !options.feedback.empty())) {
    fail(ErrorKind::invalid_argument, "--decode replaces the outputs, which ",
         options.target ? "--march" : "--feedback", " needs. Leave out one of the two.");
  }
  if (stated.decodes) head->decoded_above = for_showing(stated.min_score).min_score;
  return head;
}

std::unique_ptr<SampleSource> open_for_head(const onnx::SourceModel& model, const CompileOptions& options,
                                            const ImageInput::Opener& open) {
  std::vector<TensorSpec> inputs;
  for (const onnx::SourceValue& input : model.graph.inputs) {
    const auto given = options.input_shapes.find(input.name);
    Shape shape = given != options.input_shapes.end() ? given->second.shape : input.shape.value_or(Shape());
    if (!shape.empty() && shape[0] < 0) shape[0] = 1;
    inputs.push_back({input.name, input.dtype.value_or(DType::f32), shape});
  }
  const std::optional head = choose_head(model, options);
  return head && std::ranges::any_of(inputs, is_one_image) ? ImageInput(inputs, *head).open(open)
                                                           : open(names_of(inputs));
}

std::optional<Head> settle_head(std::optional<Head> head, const CompileOptions& options, const Graph& graph,
                                const io_adapters::Adapter& adapter) {
  if (!head) return head;
  try {
    if (adapter.batch > 1 || !adapter.removed_at_outputs.empty() || !adapter.coded_outputs.empty()) {
      fail(ErrorKind::invalid_argument,
           "a head needs the model's own outputs, for one image. Leave out --input-batch and "
           "--remove-node-type.");
    }
    fit_head(*head, adapter.inputs, graph.output_specs());
    // This fails before the calibration, if the decoding would afterwards.
    Graph trial = head->decoded_above ? graph.clone() : Graph();
    add_decoding(trial, head, adapter.inputs);
    return head;
  } catch (const Error&) {
    const HeadOptions& stated = options.head;
    if (!stated.name.empty() || !stated.class_names.empty() || stated.decodes) throw;
    return std::nullopt;
  }
}

}  // namespace intaglio::heads
