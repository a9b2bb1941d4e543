#include "frontends/onnx/importers/matrix.h"

#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/formulas.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results product(const Call& call) { return matrix_product(call.input(0), call.input(1)); }

Results gemm(const Call& call) {
  Node* a = call.flag("transA") ? transposed_matrices(call.input(0)) : call.input(0);
  Node* b = call.flag("transB") ? transposed_matrices(call.input(1)) : call.input(1);
  require(b->rank() == 2, "its second input has the shape ", b->shape(), ", but must be a matrix");
  Node* result = scaled_by(matrix_product(a, b), call.real("alpha", 1));
  const float beta = call.real("beta", 1);
  return call.has_input(2) && beta != 0 ? add(result, scaled_by(call.input(2), beta)) : result;
}

/// Multiplies each row by every group's weights and then gathers, since one dense product can be quantized.
Results grouped_product(const Call& call) {
  Node* rows = call.input(0);
  Node* choices = cast(call.input(2), DType::i64);
  require(rows->rank() == 2 && call.input(1)->rank() == 3 && choices->rank() == 2,
          "its input, weights and group indices must have 2, 3 and 2 axes");
  Node* weights = transpose(call.input(1), call.flag("transB") ? Shape{2, 0, 1} : Shape{1, 0, 2});
  const Dim columns = weights->type.dim(2);
  Node* all = split_axis(matmul(rows, merge_axes(weights, 1, 2)), 1, {weights->type.dim(1), columns});
  if (call.has_input(3)) all = add(all, call.input(3));
  return gather_elements(
      all, 1, expand_to(unsqueeze(choices, 2), {choices->type.dim(0), choices->type.dim(1), columns}));
}

}  // namespace

Node* transposed_matrices(Node* x) { return x->rank() < 2 ? x : swap_last_axes(x); }

Node* matrix_product(Node* a, Node* b) {
  require(a->rank() > 0 && b->rank() > 0, "a matrix product cannot take a scalar");
  Node* result = matmul(with_rank(a, 2), with_trailing_axes(b, 2));
  if (a->rank() == 1) result = squeeze(result, result->rank() - 2);
  return b->rank() == 1 ? squeeze(result, result->rank() - 1) : result;
}

std::vector<Importer> matrix_importers() {
  constexpr std::string_view kLimits =
      "in float32 unless one operand is a constant matrix, or in a wide attention";
  return {
      {"Gemm", gemm, Runs::in_integers, kLimits},
      {"GroupedMatMul", grouped_product, Runs::in_integers, "computes every group for every row"},
      {"MatMul", product, Runs::in_integers, kLimits},
  };
}

}  // namespace intaglio::onnx
