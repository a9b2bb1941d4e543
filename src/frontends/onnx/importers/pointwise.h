// Importers for the operators that are exactly one function.
#pragma once

#include "compiler/ops/pointwise.h"
#include "frontends/onnx/importer.h"

namespace intaglio::onnx {

template <Function kFunction>
Results unary(const Call& call) {
  return ops::apply(kFunction, {call.input(0)});
}

template <Function kFunction>
Results binary(const Call& call) {
  return ops::apply(kFunction, {call.input(0), call.input(1)});
}

}  // namespace intaglio::onnx
