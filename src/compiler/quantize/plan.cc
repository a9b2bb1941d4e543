#include "compiler/quantize/plan.h"

#include <thread>

#include "support/parallel.h"

namespace intaglio::quantize {

std::vector<QuantParams> input_params_of(const Node& kernel, const Structure& structure,
                                         const Coding& coding) {
  std::vector<QuantParams> scales;
  for (const int scale : structure.input_scales(kernel)) scales.push_back(coding.params[scale]);
  return scales;
}

void Coding::shift_biases(BiasShifts shifts) {
  // A plan may have shifts for a layer that has since been put in float.
  std::erase_if(shifts, [&](const auto& entry) { return !weights.contains(entry.first); });
  for (const auto& [id, own] : shifts) {
    const std::span biases = weights.at(id).biases.values<float>();
    std::ranges::transform(biases, own, biases.begin(), std::plus());
  }
  bias_shifts = std::move(shifts);
}

const Coding* Plan::coding_of(const Node& value) const {
  if (!structure.coded.contains(value.id)) return nullptr;
  const Precision precision = groups[structure.group_of(value)].precision;
  return precision == Precision::float32 ? nullptr : &codings.at(precision);
}

Precision Plan::precision_of_layer(const Node& layer) const {
  if (structure.attention_groups.contains(layer.id))
    return groups[structure.attention_groups.at(layer.id)].precision;
  return structure.kernels.contains(layer.id) ? groups[structure.group_of(*layer.input(0))].precision
                                              : Precision::float32;
}

bool Plan::has_wide_weights(const Node& layer) const {
  const Coding* coding = structure.kernels.contains(layer.id) ? coding_of(*layer.input(0)) : nullptr;
  return coding != nullptr && coding->weights.at(layer.id).type != coding->types.weights;
}

Coding make_coding(const Graph& graph, const Structure& structure, OperandTypes types,
                   std::vector<QuantParams> scales, const Patches& patches, Rounding rounding, int threads,
                   const std::function<void(size_t, size_t)>& progress) {
  Coding coding{types, std::move(scales)};
  const std::vector kernels(structure.kernels.begin(), structure.kernels.end());
  for (const size_t id : kernels) coding.weights[id];
  const std::thread::id caller = std::this_thread::get_id();
  parallel_for_each(kernels.size(), threads, [&](size_t index) {
    if (progress && std::this_thread::get_id() == caller) progress(index, kernels.size());
    const Node& kernel = *graph.nodes()[kernels[index]];
    const auto seen = patches.find(kernel.id);
    coding.weights.at(kernel.id) =
        quantize_weights(kernel, input_params_of(kernel, structure, coding), types,
                         seen == patches.end() ? nullptr : &seen->second, rounding);
  });
  return coding;
}

void give_wide_weights(const Graph& graph, const Structure& structure, const std::set<size_t>& kernels,
                       const QuantizedType& type, Coding& coding) {
  for (auto& [id, quantized] : coding.weights) {
    const Node& kernel = *graph.nodes()[id];
    if (kernels.contains(id))
      quantized = quantize_weights(kernel, input_params_of(kernel, structure, coding),
                                   {coding.types.activations, type});
  }
}

std::string_view name_of(Precision precision) {
  return std::array{"auto", "int8", "int16", "float"}[static_cast<size_t>(precision)];
}

}  // namespace intaglio::quantize
