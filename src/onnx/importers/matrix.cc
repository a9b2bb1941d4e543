#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// x times the transpose of a constant matrix.
Node* linear(Node* x, Node* weights) {
  if (!weights->is_constant() || weights->rank() != 2) refuse("its second input must be a constant matrix");
  return conv(x, weights, filled(*x->graph, DType::f32, {weights->shape()[0]}, 0));
}

Results matmul(const Call& call) { return linear(call.input(0), transpose(call.input(1), {1, 0})); }

Results gemm(const Call& call) {
  Node* a = call.flag("transA") ? transpose(call.input(0), {1, 0}) : call.input(0);
  Node* product = linear(a, call.flag("transB") ? call.input(1) : transpose(call.input(1), {1, 0}));
  const auto scaled = [](Node* x, float factor) { return factor == 1 ? x : mul(x, factor); };
  product = scaled(product, call.real("alpha", 1));
  return call.has_input(2) ? add(product, scaled(call.input(2), call.real("beta", 1))) : product;
}

}  // namespace

std::vector<Importer> matrix_importers() {
  return {
      {"Gemm", gemm, Runs::in_integers, "a constant second input"},
      {"MatMul", matmul, Runs::in_integers, "a constant matrix as second input"},
  };
}

}  // namespace intaglio::onnx
