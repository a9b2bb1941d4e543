#include "frontends/onnx/importer.h"

namespace intaglio::onnx {

const std::map<std::string_view, Importer>& importers() {
  static const auto table = [] {
    std::map<std::string_view, Importer> all;
    for (const auto family : {
             activation_importers,
             arithmetic_importers,
             attention_importers,
             branch_importers,
             constant_importers,
             contrib_importers,
             convolution_importers,
             detection_plugin_importers,
             einsum_importers,
             fourier_importers,
             layout_importers,
             logical_importers,
             loop_importers,
             matrix_importers,
             normalization_importers,
             pool_importers,
             quantized_importers,
             rearrangement_importers,
             recurrent_importers,
             reduction_importers,
             resize_importers,
             sampling_importers,
             sampling_plugin_importers,
             scatter_importers,
             selection_importers,
             sequence_importers,
             slice_importers,
             transposed_convolution_importers,
             trigonometry_importers,
         }) {
      for (const Importer& importer : family()) {
        ensure(all.emplace(importer.name, importer).second, importer.name, " has two importers");
      }
    }
    return all;
  }();
  return table;
}

std::string qualified_name(const SourceNode& node) {
  return node.domain.empty() ? node.op_type : text(node.domain, '.', node.op_type);
}

}  // namespace intaglio::onnx
