// Makes the graphs that tests run.
#pragma once

#include "compiler/quantize/plan.h"

namespace intaglio {

/// Parses the text form, with one statement on each line and these shorthands:
///
///   %a = conv(%x) [8,3,3,5]            random weights of this shape, and random biases
///   %b = pool(%a) {kernel=[2,2], ...}  in both, groups, strides, dilations and pads have defaults
///   %c = relu(%b)
///   output %c                          the output is named after its value
///
/// The random numbers depend only on the value's name.
Graph graph_of(std::string_view source);

/// The statements that define %x as a channels-last image, whose sizes %h and %w have these bounds.
std::string bounded_image(int64_t height, int64_t width, int64_t channels);

/// A few layout, pointwise, window and reduction ops, connected at random.
Graph random_graph(uint64_t seed);

/// From the reference evaluator, on `random_inputs` with the seeds 0 and 1.
quantize::Statistics statistics_for(const Graph& graph);

/// With those statistics, and weights rounded to nearest.
quantize::Plan plan_for(const Graph& graph, DType codes, const quantize::Constraints& constraints = {});

/// With uint8 or int16 codes, as the compiler would make it.
Graph quantized(const Graph& graph, DType codes);

}  // namespace intaglio
