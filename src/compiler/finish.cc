#include "compiler/finish.h"

#include <cmath>

#include "compiler/heads/decoding.h"
#include "compiler/io_adapters/adapt.h"
#include "compiler/io_adapters/camera.h"
#include "compiler/io_adapters/feed.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/lower/build.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/passes.h"
#include "program/fixed_inputs.h"
#include "support/convert.h"

namespace intaglio {
namespace {

/// Chooses the scales of int32 outputs: as fine as a float on the first sample, with room for 256 times more.
std::map<std::string, float> choose_output_scales(const Request& request, const ImportedModel& imported,
                                                  const Samples& samples, const Quantized& quantized) {
  std::map<std::string, float> scales;
  if (imported.adapter.coded_outputs.empty() || samples.set == nullptr || !quantized.has_plan())
    return scales;
  const io_adapters::Adapter uncoded{.removed_at_outputs = imported.adapter.removed_at_outputs};
  Session session(build_model(io_adapters::adapt(quantized.graph, uncoded).graph), request.options.threads);
  const TensorMap outputs = session.run(samples.set->read(0));
  for (const std::string& name : imported.adapter.coded_outputs) {
    float largest = 1;
    for (const float value : to_vector<float>(outputs.at(name)))
      largest = std::isfinite(value) ? std::max(largest, std::fabs(value)) : largest;
    scales[name] = std::ldexp(1.0F, std::ilogb(largest) - 22);
  }
  return scales;
}

void complete_specs(const std::map<std::string, io_adapters::Coding>& codings,
                    const std::map<std::string, std::string>& annotations, std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) {
    if (const auto found = codings.find(spec.name); found != codings.end())
      std::tie(spec.step, spec.zero_point) = std::tie(found->second.scale, found->second.zero_point);
    if (const auto found = annotations.find(spec.name); found != annotations.end())
      spec.annotation = found->second;
  }
}

Model build_adapted(const Request& request, const ImportedModel& imported, io_adapters::Adapted& adapted,
                    const io_adapters::Adapter& adapter, std::map<std::string, std::string> metadata) {
  heads::add_decoding(adapted.graph, imported.head, adapter.inputs);
  passes::specialize(adapted.graph);
  lower::Lowered lowered = lower::lower_graph(adapted.graph);
  metadata.erase(kAdapterKey);
  metadata.erase(kFrameFormatsKey);
  if (adapter.changes_inputs() || adapter.removes_nodes() || !adapter.output_nodes.empty()) {
    metadata[kAdapterKey] = io_adapters::adapter_text(adapter);
    metadata[kFrameFormatsKey] =
        frame_formats_text(io_adapters::frame_formats(adapter, lowered.program.inputs));
  }
  lowered.program.preprocessing = request.options.preprocessing;
  lowered.program.metadata.merge(metadata);
  complete_specs(adapted.input_codings, imported.annotations, lowered.program.inputs);
  complete_specs(adapted.output_codings, imported.annotations, lowered.program.outputs);
  add_fixed_inputs(imported.fixed_inputs, lowered.program, lowered.constants);
  return Model::from_bytes(write_container(lowered.program, lowered.constants));
}

}  // namespace

Built finish_model(const Request& request, const ImportedModel& imported, const Samples& samples,
                   const Quantized& quantized, std::map<std::string, std::string> metadata,
                   std::vector<std::string>& notes) {
  const CompileOptions& options = request.options;
  if (!request.target.name.empty()) metadata[kTargetNameKey] = request.target.name;
  if (imported.head) metadata[kHeadKey] = heads::head_text(*imported.head);
  if (options.head.decodes) metadata.erase(kOutputStructureKey);
  if (options.timing_only && quantized.has_plan())
    metadata[kTimingOnlyKey] = "it was calibrated on generated samples";
  if (request.preprocessing_source == PreprocessingSource::none)
    metadata[kNoPreprocessingKey] = "nothing stated a mean or a deviation";

  const io_adapters::Adapter& adapter = imported.adapter;
  const std::map<std::string, std::string>& feedback =
      samples.loop.feedback.empty() ? options.feedback : samples.loop.feedback;
  // If the adapter changes the inputs or outputs, only the caller can feed one into the other.
  if (!feedback.empty() && !adapter.removes_nodes() && adapter.batch == 1 && adapter.separate_inputs.empty())
    metadata[kFeedbackKey] = io_adapters::feedback_text(feedback);
  io_adapters::Adapted adapted = io_adapters::adapt(
      quantized.graph, adapter, choose_output_scales(request, imported, samples, quantized));
  if (!adapter.coded_inputs.empty() && adapted.input_codings.empty())
    notes.emplace_back("no input is rounded as it enters, so there is no Quantize to remove");
  if (!adapter.coded_outputs.empty() && adapted.output_codings.empty())
    notes.emplace_back("nothing was calibrated, so there is no Dequantize to remove");
  Model model = build_adapted(request, imported, adapted, adapter, std::move(metadata));
  TensorMap example;
  if (samples.set != nullptr && quantized.has_plan())
    example = io_adapters::adapt_sample(model, adapter, samples.set->read(0));
  std::ranges::copy(io_adapters::timing_warning(model), std::back_inserter(notes));
  return {std::move(model), std::move(adapted.graph), std::move(example)};
}

Model with_removed_nodes(const Compilation& compilation) {
  const auto& [request, imported, samples, quantized, built, files] = compilation.stages();
  const io_adapters::Adapter& all = imported.adapter;
  const io_adapters::Adapter adapter{all.inputs, all.cameras, all.batch, all.separate_inputs,
                                     all.output_nodes};
  io_adapters::Adapted adapted = io_adapters::adapt(quantized.graph, adapter);
  return build_adapted(request, imported, adapted, adapter, compilation.model().metadata());
}

}  // namespace intaglio
