// The activation functions that LSTM, GRU and RNN name in their attributes.
#pragma once

#include <functional>

#include "frontends/onnx/call.h"

namespace intaglio::onnx {

using GateFunction = std::function<Node*(Node*)>;

/// One function for each of `defaults` in the first direction, then the same for the second.
std::vector<GateFunction> read_gate_functions(const Call& call, const std::vector<std::string>& defaults,
                                              int64_t directions);

}  // namespace intaglio::onnx
