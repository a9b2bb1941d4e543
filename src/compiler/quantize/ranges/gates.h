// Cross-layer equalization cannot pass a SiLU or a hard swish, x * gate(x), since the gate needs x in its own
// units. But it can pass the product, once the gate has a copy of x.
#pragma once

#include <set>

#include "compiler/ir/graph.h"

namespace intaglio::quantize {

/// Rewrites x * gate(x) as x * gate(d(x)), where d is a depthwise layer of ones that equalization can then
/// change. That costs two more operators, so it is done only where one scale for all channels would lose over
/// three bits. The choice goes by the weights alone, so plans and statistics need not record it.
///
/// The graph has its boundaries already. `held` has the ids of the values that equalization may not change.
void separate_gates(Graph& graph, const std::set<size_t>& held);

}  // namespace intaglio::quantize
