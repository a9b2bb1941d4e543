#include "compiler/finish.h"

#include <cmath>

#include "base/convert.h"
#include "compiler/build.h"
#include "format/container.h"
#include "interface/adapt.h"
#include "interface/feed.h"
#include "interface/stored.h"
#include "lower/lower.h"
#include "passes/passes.h"

namespace intaglio {
namespace {

/// int32 codes are as fine as a float on one sample, and leave room for values 256 times as large.
std::map<std::string, float> choose_output_steps(const CompileRecord& record) {
  std::map<std::string, float> steps;
  if (record.adapter.coded_outputs.empty() || record.samples == nullptr || !record.is_calibrated())
    return steps;
  const interface::Adapter uncoded{.removed_at_outputs = record.adapter.removed_at_outputs};
  Session session(build_model(interface::adapt(record.unadapted, uncoded).graph), record.options.threads);
  const TensorMap outputs = session.run(record.samples->read(0));
  for (const std::string& name : record.adapter.coded_outputs) {
    float largest = 1;
    for (const float value : to_vector<float>(outputs.at(name)))
      largest = std::isfinite(value) ? std::max(largest, std::fabs(value)) : largest;
    steps[name] = std::ldexp(1.0F, std::ilogb(largest) - 22);
  }
  return steps;
}

void set_codings(const std::map<std::string, interface::Coding>& codings, std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) {
    if (const auto found = codings.find(spec.name); found != codings.end())
      std::tie(spec.step, spec.zero_point) = std::tie(found->second.step, found->second.zero_point);
  }
}

void annotate(const std::map<std::string, std::string>& annotations, std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) {
    if (const auto found = annotations.find(spec.name); found != annotations.end())
      spec.annotation = found->second;
  }
}

Model build_adapted(const CompileRecord& record, interface::Adapted& adapted,
                    const interface::Adapter& adapter, std::map<std::string, std::string> metadata) {
  if (adapter.changes_inputs() || adapter.removes_nodes() || !adapter.output_nodes.empty()) {
    metadata[interface::kAdapterKey] = interface::adapter_text(adapter);
  } else {
    metadata.erase(interface::kAdapterKey);
  }
  passes::specialize(adapted.graph);
  lower::Lowered lowered = lower::lower_graph(adapted.graph);
  lowered.program.preprocessing = record.options.preprocessing;
  lowered.program.metadata.merge(metadata);
  set_codings(adapted.input_codings, lowered.program.inputs);
  set_codings(adapted.output_codings, lowered.program.outputs);
  annotate(record.annotations, lowered.program.inputs);
  annotate(record.annotations, lowered.program.outputs);
  return Model::from_bytes(write_container(lowered.program, lowered.constants));
}

}  // namespace

Model finish_model(CompileRecord& record, std::map<std::string, std::string> metadata,
                   std::vector<std::string>& notes) {
  const CompileOptions& options = record.options;
  if (options.target) metadata[interface::kMarchKey] = options.target->march;
  if (options.timing_only && record.is_calibrated())
    metadata[kTimingOnlyKey] = "it was calibrated on generated samples";
  if (record.preprocessing_source == PreprocessingSource::none)
    metadata[interface::kNoPreprocessingKey] = "nothing stated a mean or a deviation";

  const interface::Adapter& adapter = record.adapter;
  const std::map<std::string, std::string>& feedback =
      record.loop.feedback.empty() ? options.feedback : record.loop.feedback;
  // With other inputs or outputs, the caller converts between them, and no tool can close the loop.
  if (!feedback.empty() && !adapter.removes_nodes() && adapter.batch == 1 && adapter.separate_inputs.empty())
    metadata[interface::kFeedbackKey] = interface::feedback_text(feedback);
  interface::Adapted adapted = interface::adapt(record.unadapted, adapter, choose_output_steps(record));
  if (!adapter.coded_inputs.empty() && adapted.input_codings.empty())
    notes.emplace_back("no input is rounded as it enters, so there is no Quantize to remove");
  if (!adapter.coded_outputs.empty() && adapted.output_codings.empty())
    notes.emplace_back("nothing was calibrated, so there is no Dequantize to remove");
  Model model = build_adapted(record, adapted, adapter, std::move(metadata));
  record.graph = std::move(adapted.graph);
  if (record.samples != nullptr && record.is_calibrated())
    record.example = interface::adapt_sample(model, adapter, record.samples->read(0));
  std::ranges::copy(interface::timing_warning(model), std::back_inserter(notes));
  return model;
}

Model with_removed_nodes(const Compilation& compilation) {
  const CompileRecord& record = compilation.record();
  const interface::Adapter& all = record.adapter;
  const interface::Adapter adapter{all.inputs, all.cameras, all.batch, all.separate_inputs, all.output_nodes};
  interface::Adapted adapted = interface::adapt(record.unadapted, adapter);
  return build_adapted(record, adapted, adapter, compilation.model().metadata());
}

}  // namespace intaglio
