// The fused operators that ONNX Runtime's optimizer writes. Import decomposes them, and the passes fuse anew.
#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/attention.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/formulas.h"
#include "frontends/onnx/importers/matrix.h"
#include "frontends/onnx/importers/normalization.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Node* plus_optional(Node* x, const Call& call, size_t index) {
  return call.has_input(index) ? add(x, call.input(index)) : x;
}

Node* import_as(std::string_view op_type, const Call& call) {
  return importers().at(op_type).import(call).first();
}

/// Imports the standard operator that the attribute "activation" names.
Node* activated(Node* x, const Call& call) {
  if (!call.has("activation")) return x;
  const std::string_view name =
      call.choice("activation", {"Relu", "Clip", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu", "Selu",
                                 "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"});
  // FusedGemm names the activation's parameters, and FusedConv lists them.
  SourceNode activation;
  for (const char* parameter : {"alpha", "beta", "gamma"}) {
    if (const std::string fused = text("activation_", parameter); call.has(fused))
      activation.attributes[parameter] = call.get<float>(fused);
  }
  if (call.has("activation_params")) {
    const auto& values = call.get<std::vector<float>>("activation_params");
    const std::array parameters = name == "Clip" ? std::array{"min", "max"} : std::array{"alpha", "beta"};
    for (size_t i = 0; i < std::min(values.size(), parameters.size()); ++i)
      activation.attributes[parameters[i]] = values[i];
  }
  return import_as(name, Call(call.graph(), activation, {x}, call.opset()));
}

Results fused_conv(const Call& call) {
  return activated(plus_optional(import_as("Conv", call), call, 3), call);
}

Results fused_gemm(const Call& call) { return activated(import_as("Gemm", call), call); }

Results fused_matmul(const Call& call) {
  const auto operand = [&](size_t index, char letter) {
    Node* x = call.input(index);
    if (call.flag(text("transBatch", letter)) && x->rank() > 2) x = move_axis(x, 0, x->rank() - 2);
    return call.flag(text("trans", letter)) ? transposed_matrices(x) : x;
  };
  Node* a = operand(0, 'A');
  return scaled_by(matrix_product(a, operand(1, 'B')), call.real("alpha", 1));
}

Results bias_gelu(const Call& call) { return apply(Function::gelu, {add(call.input(0), call.input(1))}); }
Results fast_gelu(const Call& call) { return tanh_gelu(plus_optional(call.input(0), call, 1)); }
Results quick_gelu(const Call& call) { return swish(call.input(0), call.real("alpha", 1.702F)); }

/// The simplified form is an RMS normalization: it subtracts no mean, and has no input for beta.
template <bool kSimplified>
Results skip_normalization(const Call& call) {
  Node* sum = add(plus_optional(call.input(0), call, kSimplified ? 3 : 4), call.input(1));
  const auto normalize = kSimplified ? divide_by_rms : standardize;
  const Normalized normalized = normalize(sum, {checked_axis(-1, sum->rank())}, call.real("epsilon", 1e-12F));
  Node* scaled = mul(normalized.values, call.input(2));
  return std::vector{kSimplified ? scaled : plus_optional(scaled, call, 3), normalized.mean,
                     normalized.inverse_deviation, sum};
}

/// `mask` counts the valid keys of each batch entry, or is nonzero for each valid key or pair.
Node* visible_keys(Node* mask, const Node& scores) {
  mask = cast(mask, DType::i64);
  if (mask->shape() == Shape{scores.shape()[0]})
    return is_less(positions_along(scores, 3), with_trailing_axes(mask, 4));
  if (mask->rank() != 2 && mask->rank() != 3) {
    refuse("its mask has the shape ", mask->shape(),
           ". Use [batch], [batch, keys] or [batch, queries, keys], or export the model unoptimized");
  }
  while (mask->rank() < 4) mask = unsqueeze(mask, 1);
  return is_less(0.0, mask);
}

/// In both attention operators, input 5 is a bias for the scores. `mask` is the index of the mask input.
Node* attend(const Call& call, const std::array<Node*, 3>& projections, size_t mask) {
  const auto by_head = [&](size_t index) {
    return split_heads(projections[index], call.get<int64_t>("num_heads"));
  };
  const float scale = call.real("scale", 0);
  Node* queries = by_head(0);
  Node* scores = attention_scores(queries, by_head(1), scale == 0 ? std::nullopt : std::optional(scale));
  scores = plus_optional(scores, call, 5);
  if (call.has_input(mask)) {
    Node* visible = visible_keys(call.input(mask), *scores);
    scores = add(scores, mask_bias(visible, call.real("mask_filter_value", -10000)));
  }
  if (call.flag("unidirectional")) {
    if (scores->shape()[2] != scores->shape()[3])
      refuse("it is unidirectional with unequal numbers of queries and keys. Export the model unoptimized");
    Node* key = positions_along(*scores, 3);
    scores =
        add(scores, mask_bias(compare(Function::less_equal, key, positions_along(*scores, 2)), -INFINITY));
  }
  return merge_heads(matmul(softmax(scores, 3), by_head(2)));
}

void refuse_cache(const Call& call, std::initializer_list<size_t> inputs) {
  if (std::ranges::any_of(inputs, [&](size_t index) { return call.has_input(index); }))
    refuse("it has a cache of past keys and values. Export it as the standard Attention of opset 23");
}

Results projected_attention(const Call& call) {
  refuse_cache(call, {4, 6});
  if (call.flag("do_rotary")) refuse("it has do_rotary set. Export the rotation as a RotaryEmbedding");
  Node* weights = call.input(1);
  require(weights->rank() == 2, "its weights have the shape ", weights->shape(), ", but must be a matrix");
  const Shape widths = call.integers("qkv_hidden_sizes", Shape(3, weights->shape()[1] / 3));
  require(widths.size() == 3, "its qkv_hidden_sizes must hold three sizes");

  std::array<Node*, 3> projections{};
  int64_t start = 0;
  for (size_t i = 0; i < projections.size(); start += widths[i++]) {
    projections[i] = matrix_product(call.input(0), slice(weights, 1, start, widths[i]));
    if (call.has_input(2)) projections[i] = add(projections[i], slice(call.input(2), 0, start, widths[i]));
  }
  return attend(call, projections, 3);
}

Results multi_head_attention(const Call& call) {
  refuse_cache(call, {6, 7, 8, 9});
  std::array<Node*, 3> projections{};
  int64_t start = 0;
  for (size_t i = 0; i < projections.size(); ++i) {
    if (!call.has_input(i) || call.input(i)->rank() != 3)
      refuse(
          "its query, key and value are packed, or split into heads. Give each as [batch, sequence, "
          "features]");
    const int64_t width = call.input(i)->shape()[2];
    projections[i] =
        call.has_input(3) ? add(call.input(i), slice(call.input(3), 0, start, width)) : call.input(i);
    start += width;
  }
  return attend(call, projections, 4);
}

}  // namespace

std::vector<Importer> contrib_importers() {
  return {
      {"com.microsoft.Attention", projected_attention, Runs::in_integers,
       "only its projections and wide heads are quantized; no cache, no rotation, no masks with start "
       "positions"},
      {"com.microsoft.BiasGelu", bias_gelu, Runs::in_float},
      {"com.microsoft.FastGelu", fast_gelu, Runs::in_float},
      {"com.microsoft.FusedConv", fused_conv, Runs::in_integers, "as Conv"},
      {"com.microsoft.FusedGemm", fused_gemm, Runs::in_integers, "as Gemm"},
      {"com.microsoft.FusedMatMul", fused_matmul, Runs::in_integers, "as MatMul"},
      {"com.microsoft.Gelu", unary<Function::gelu>, Runs::in_float},
      {"com.microsoft.MultiHeadAttention", multi_head_attention, Runs::in_float,
       "no cache, no packed inputs, no masks with start positions"},
      {"com.microsoft.QuickGelu", quick_gelu, Runs::in_float},
      {"com.microsoft.SkipLayerNormalization", skip_normalization<false>, Runs::in_float},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization<true>, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
