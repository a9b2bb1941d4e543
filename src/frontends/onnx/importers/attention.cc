#include "frontends/onnx/importers/attention.h"

#include <cmath>

#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/formulas.h"
#include "frontends/onnx/importers/matrix.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

enum AttentionInput : uint8_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kKeyCounts };

Node* by_head(const Call& call, size_t index, std::string_view head_count) {
  Node* x = call.input(index);
  return x->rank() == 4 ? x : split_heads(x, call.get<int64_t>(head_count));
}

Node* after_past(const Call& call, size_t index, size_t past) {
  Node* x = by_head(call, index, "kv_num_heads");
  return call.has_input(past) ? concat({call.input(past), x}, 2) : x;
}

/// In grouped-query attention, several neighbouring query heads share one head of keys and values.
Node* repeat_heads(Node* x, int64_t heads) {
  const int64_t own = x->shape()[1];
  if (own == heads || own == 1) return x;
  require(own > 0 && heads % own == 0, "its ", heads, " query heads cannot share ", own, " key heads");
  Shape shared = iota(heads);
  for (int64_t& head : shared) head /= heads / own;
  return gather(x, 1, shared);
}

Node* given_mask(const Call& call, const Node& scores) {
  Node* mask = with_rank(call.input(kMask), 4);
  mask = mask->dtype() == DType::boolean ? mask_bias(mask, -INFINITY) : cast(mask, DType::f32);
  // From opset 24, a short mask hides the remaining keys instead of broadcasting.
  const int64_t missing = scores.shape()[3] - mask->shape()[3];
  if (missing <= 0 || (call.opset() < 24 && mask->shape()[3] == 1)) return mask;
  Node* hidden =
      expand_to(filled(call.graph(), DType::f32, {}, -INFINITY), mask->type.with(3, {missing}).dims());
  return concat({mask, hidden}, 3);
}

/// The sum of all masks, or null if there is none.
Node* total_bias(const Call& call, Node* scores) {
  Node* bias = call.has_input(kMask) ? given_mask(call, *scores) : nullptr;
  const auto show_only = [&](Node* visible) {
    Node* term = with_rank(mask_bias(visible, -INFINITY), 4);
    bias = bias == nullptr ? term : add(bias, term);
  };

  // With a cache, the queries align with the last valid keys. Without one, they align with the first.
  Node* key = positions_along(*scores, 3);
  Node* query = positions_along(*scores, 2);
  if (call.has_input(kPastKeys)) query = add(query, length_of(call.input(kPastKeys), 2));
  if (call.has_input(kKeyCounts)) {
    require(!call.has_input(kPastKeys), "it has both past_key and nonpad_kv_seqlen");
    Node* count = with_trailing_axes(call.input(kKeyCounts), 4);
    query = add(query, sub(count, length_of(scores, 2)));
    show_only(is_less(key, count));
  }

  const auto left = static_cast<double>(call.integer("left_window_size", -1));
  const auto right = static_cast<double>(call.flag("is_causal") ? 0 : call.integer("right_window_size", -1));
  if (left >= 0) show_only(compare(Function::less_equal, sub(query, key), left));
  if (right >= 0) show_only(compare(Function::less_equal, sub(key, query), right));
  return bias;
}

Results attention(const Call& call) {
  Node* queries = by_head(call, kQueries, "q_num_heads");
  Node* keys = after_past(call, kKeys, kPastKeys);
  Node* values = after_past(call, kValues, kPastValues);
  const int64_t heads = queries->shape()[1];

  const std::optional scale = call.has("scale") ? std::optional(call.get<float>("scale")) : std::nullopt;
  Node* scores = attention_scores(queries, repeat_heads(keys, heads), scale);
  const float cap = call.real("softcap", 0);
  Node* capped = cap > 0 ? mul(apply(Function::tanh, {div(scores, cap)}), cap) : scores;
  Node* bias = total_bias(call, scores);
  Node* biased = bias == nullptr ? capped : add(capped, bias);
  // A query that sees no key gets zeros, where a plain softmax would give NaN. Its bias and its result are
  // changed for that, and not its scores, so that the products and the softmax still fuse.
  Node* sees_nothing = bias == nullptr ? nullptr : is_equal(reduce(bias, 3, Reduction::max), -INFINITY);
  const bool all_see = bias == nullptr || sees_nothing->uniform_value() == 0;
  const auto if_seeing = [&](Node* rows) { return all_see ? rows : where(sees_nothing, 0.0, rows); };
  Node* weights = softmax(all_see ? biased : add(capped, if_seeing(bias)), 3);
  Node* result = if_seeing(matmul(weights, repeat_heads(values, heads)));

  const std::array stages{scores, capped, biased, if_seeing(weights)};
  const int64_t stage = call.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage < std::ssize(stages), "its qk_matmul_output_mode is ", stage, ", not 0 to 3");
  return std::vector{call.input(kQueries)->rank() == 3 ? merge_heads(result) : result, keys, values,
                     stages[stage]};
}

/// The sines or cosines in input `index`, as [batch, 1, sequence, pairs].
Node* rotation_table(const Call& call, size_t index) {
  Node* table = call.input(index);
  if (call.has_input(3)) table = gather_shaped(table, 0, cast(call.input(3), DType::i64));
  require(table->rank() == 3, "its sines and cosines have the shape ", table->shape(),
          ", but must be [batch, sequence, pairs]");
  return unsqueeze(table, 1);
}

Results rotary_embedding(const Call& call) {
  Node* x = by_head(call, 0, "num_heads");
  const int64_t features = x->shape()[3];
  const int64_t turned =
      call.flag("rotary_embedding_dim") ? call.get<int64_t>("rotary_embedding_dim") : features;
  require(turned > 0 && turned % 2 == 0 && turned <= features, "it cannot turn ", turned, " of ", features,
          " features in pairs");
  const int64_t pairs = turned / 2;
  const bool interleaved = call.flag("interleaved");
  Node* first = slice(x, 3, 0, pairs, interleaved ? 2 : 1);
  Node* second = interleaved ? slice(x, 3, 1, pairs, 2) : slice(x, 3, pairs, pairs);

  Node* cosines = rotation_table(call, 1);
  Node* sines = rotation_table(call, 2);
  Node* real = sub(mul(first, cosines), mul(second, sines));
  Node* imaginary = add(mul(first, sines), mul(second, cosines));
  std::vector parts{real, imaginary};
  if (interleaved) parts = {merge_axes(concat({unsqueeze(real, 4), unsqueeze(imaginary, 4)}, 4), 3, 2)};
  if (turned < features) parts.push_back(slice(x, 3, turned, features - turned));
  Node* result = concat(parts, 3);
  return call.input(0)->rank() == 3 ? merge_heads(result) : result;
}

}  // namespace

Node* split_heads(Node* x, int64_t heads) {
  require(x->rank() == 3 && heads > 0 && x->shape()[2] % heads == 0, "it cannot split the shape ", x->shape(),
          " into ", heads, " heads");
  return move_axis(split_axis(x, 2, {{heads}, {x->shape()[2] / heads}}), 2, 1);
}

Node* merge_heads(Node* x) { return merge_axes(move_axis(x, 1, 2), 2, 2); }

Node* attention_scores(Node* queries, Node* keys, std::optional<float> scale) {
  const double factor = scale ? *scale : 1 / std::sqrt(static_cast<double>(queries->shape()[3]));
  return matmul(scaled_by(queries, factor), transposed_matrices(keys));
}

Node* mask_bias(Node* visible, float penalty) {
  return where(visible, filled(*visible->graph, DType::f32, {}, 0), penalty);
}

std::vector<Importer> attention_importers() {
  return {
      {"Attention", attention, Runs::in_float,
       "the softmax is float32, whatever softmax_precision says; wide heads with no mask can be int8"},
      {"RotaryEmbedding", rotary_embedding, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
