#include "compiler/io_adapters/feed.h"

#include "compiler/io_adapters/camera.h"
#include "compiler/io_adapters/edges.h"
#include "compiler/io_adapters/stored.h"
#include "compiler/ops/ops.h"
#include "support/convert.h"

namespace intaglio::io_adapters {
namespace {

// Ops on constants are computed at once, so a graph serves as a calculator here.

Tensor encode_codes(const Tensor& values, const TensorSpec& spec) {
  Graph graph;
  Node* scaled =
      ops::apply(Function::round, {ops::div(ops::cast(graph.add_constant(values), DType::f32), spec.step)});
  return convert(*ops::add(scaled, spec.zero_point)->value, spec.dtype);
}

void decode_codes(std::span<const TensorSpec> specs, TensorMap& tensors) {
  for (const TensorSpec& spec : specs) {
    if (spec.step == 0) continue;
    Tensor& tensor = tensors.at(spec.name) = convert(tensors.at(spec.name), DType::f32);
    for (float& value : tensor.values<float>())
      value = (value - static_cast<float>(spec.zero_point)) * spec.step;
  }
}

void add_parts(const Adapter& adapter, const std::string& name, const Tensor& tensor, TensorMap& inputs) {
  Graph graph;
  Node* whole = graph.add_constant(tensor);
  if (adapter.removed_at_inputs.contains(name)) {
    for (const RemovedNode& node : adapter.removed_at_inputs.at(name)) whole = redo(node, whole);
  }
  if (adapter.batch > 1) whole = ops::concat(std::vector(adapter.batch, whole), 0);
  const bool is_separate = adapter.separate_inputs.contains(name);
  for (int64_t entry = 0; entry < (is_separate ? whole->shape().at(0) : 1); ++entry) {
    const std::string part_name = is_separate ? entry_name(name, entry) : name;
    const Node* part = is_separate ? ops::slice(whole, 0, entry, 1) : whole;
    require(part->is_constant(), "input ", quote(name),
            " is too large to convert. Give it as the compiled model takes it.");
    inputs.merge(adapter.cameras.contains(name)
                     ? encode_pixels(adapter.cameras.at(name), part_name, *part->value)
                     : TensorMap{{part_name, *part->value}});
  }
}

}  // namespace

TensorMap adapt_sample(const Model& model, const Adapter& adapter, const TensorMap& sample) {
  if (!adapter.changes_inputs()) return sample;
  TensorMap inputs;
  for (const auto& [name, tensor] : sample) add_parts(adapter, name, tensor, inputs);
  for (const TensorSpec& spec : model.inputs()) {
    if (spec.step != 0 && inputs.contains(spec.name))
      inputs[spec.name] = encode_codes(inputs[spec.name], spec);
  }
  return inputs;
}

TensorMap decode_outputs(const Model& model, TensorMap outputs) {
  decode_codes(model.outputs(), outputs);
  return outputs;
}

Feed::Feed(Model model, const SampleOpener& open, std::vector<std::string>& notes)
    : model_(std::move(model)), adapter_(adapter_of(model_)) {
  const auto open_for = [&](const std::vector<TensorSpec>& inputs) {
    std::vector<std::string> new_notes;
    samples_.emplace(open(inputs, new_notes), inputs, model_.preprocessing(), adapter_.preprocessing(),
                     has_stated_preprocessing(model_));
    if (!samples_->check(0).photographs.empty() && adapter_.changes_inputs() && !needs_adapting_)
      fail(ErrorKind::invalid_argument, "a photograph is for one of the ONNX model's inputs");
    notes.insert(notes.end(), new_notes.begin(), new_notes.end());
  };
  try {
    open_for(model_.inputs());
  } catch (const Error& as_they_are) {
    if (!adapter_.changes_inputs()) throw;
    needs_adapting_ = true;
    try {
      open_for(adapter_.inputs);
    } catch (const Error& adapted) {
      if (std::string_view(adapted.what()) == as_they_are.what()) throw;
      fail(adapted.kind(),
           "the samples fit neither the compiled model's inputs nor the ONNX model's.\n  For the compiled "
           "model: ",
           as_they_are.what(), "\n  For the ONNX model: ", adapted.what());
    }
  }
}

TensorMap Feed::adapted(TensorMap sample, const Model& model) const {
  if (needs_adapting_ || !adapter_.changes_inputs()) return adapt_sample(model, adapter_of(model), sample);
  if (model.inputs() != model_.inputs()) decode_codes(model_.inputs(), sample);
  return sample;
}

}  // namespace intaglio::io_adapters
