#include "compiler/passes/passes.h"

namespace intaglio::passes {

void simplify(Graph& graph) {
  for (const auto pass :
       {merge_duplicates, turn_attention, sink_transposes, merge_duplicates, select_channels,
        fuse_activations, hoist_pointwise, fold_affine, fold_padding, reduce_along_rows, flush_denormals}) {
    pass(graph);
    graph.verify();
  }
}

void specialize(Graph& graph) {
  for (const auto pass : {fuse_sampling, invert_in_float, filter_codes, round_before_maximum, stack_vectors,
                          fold_output_scales, fuse_attention, fuse_layer_norm, fold_cropped_constants})
    pass(graph);
  graph.verify();
}

}  // namespace intaglio::passes
