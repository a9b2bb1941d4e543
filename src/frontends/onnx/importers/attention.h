// The parts that every form of attention shares. They work on [batch, heads, sequence, features].
#pragma once

#include "compiler/ir/node.h"

namespace intaglio::onnx {

/// These convert from and to [batch, sequence, heads * features].
Node* split_heads(Node* x, int64_t heads);
Node* merge_heads(Node* x);

/// The result is [batch, heads, queries, keys]. The scale defaults to 1 / sqrt(features).
Node* attention_scores(Node* queries, Node* keys, std::optional<float> scale);

/// What to add to the scores: 0 where `visible`, and `penalty` elsewhere.
Node* mask_bias(Node* visible, float penalty);

}  // namespace intaglio::onnx
