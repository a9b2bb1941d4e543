#include "compiler/lower/epilogue.h"

#include "compiler/lower/views.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"

namespace intaglio::lower {
namespace {

/// Whether the node is a clamp that changes no code, because `root` saturates first. That is usual for ReLU.
bool is_redundant_clamp(const Node& root, const Node& node) {
  return root.is(ops::kQuantize) && root.input(0) == &node && node.is(Function::clamp) && node.readers == 1 &&
         ops::saturates_within(root, ops::parameters_of(node));
}

bool splits_leading_axes(const Shape& split, const Shape& whole) {
  if (split.empty() || whole.empty() || split.back() != whole.back()) return false;
  // Only a split is possible whatever the strides are.
  return reshaped({.shape = whole, .strides = Shape(whole.size(), 1)}, split).has_value();
}

/// Short rows fill no vector unless they can be joined. For an epilogue of several terms, joining them is
/// worth a dense copy of each operand that is broadcast in another way than row by row.
bool gains_from_dense_operands(const Node& root, const Group& group) {
  return group.kernel == nullptr && group.pointwise.size() >= 3 && root.type.is_static() &&
         root.rank() >= 2 && root.shape().back() > 1 && root.shape().back() <= 4 && root.size() >= 256 &&
         root.size() <= 1 << 16;
}

class EpilogueBuilder {
 public:
  EpilogueBuilder(Emitter& emitter, const Node& root)
      : emitter_(emitter), root_(root), outline_(emitter.outline(root.type)) {}

  Epilogue build(const Group& group) {
    // A maximum of codes is stored as it is, and so is an interpolation that nothing follows.
    if (group.kernel == &root_ && (root_.dtype() != DType::f32 || root_.is(ops::kResample))) return {};
    if (group.kernel == nullptr) adopt_shape(group);
    wants_dense_ = gains_from_dense_operands(root_, group);
    if (group.kernel != nullptr) add_term(*group.kernel, {.kind = Term::Kind::result});
    for (const Node* node : group.pointwise) {
      if (is_redundant_clamp(root_, *node)) {
        terms_[node] = term_for(node->input(0));
      } else {
        compute(*node);
      }
    }
    return std::move(epilogue_);
  }

 private:
  /// An epilogue without a kernel can iterate over any shape. A shape that only splits the root's axes suits
  /// every operand, and spares the copy of an upsampled one.
  void adopt_shape(const Group& group) {
    const auto consider = [&](const Node* value) {
      const bool is_computed_here =
          value->is(ops::kDequantize) || std::ranges::count(group.pointwise, value) > 0;
      if (is_computed_here || value->type.dims() != root_.type.dims()) return;
      const View view = emitter_.elements(value);
      if (!is_split() && has_rows(view) && splits_leading_axes(view.shape, root_.shape()) &&
          view.shape != root_.shape())
        outline_ = view;
    };
    for (const Node* node : group.pointwise) {
      for (const Node* input : node->inputs) consider(input->is(ops::kDequantize) ? input->input(0) : input);
    }
  }

  uint16_t add_term(const Node& node, const Term& term) {
    epilogue_.terms.push_back(term);
    return terms_[&node] = epilogue_.terms.size() - 1;
  }

  [[nodiscard]] bool is_split() const { return outline_.shape != root_.shape(); }

  View in_own_shape(const Node* value) {
    if (is_split()) {
      View view = emitter_.elements(value);
      if (value->shape() == root_.shape() && view.shape == outline_.shape &&
          view.lengths == outline_.lengths && has_rows(view))
        return view;
    }
    const View view = emitter_.spread(rows_or_repeats(emitter_, value), root_.type);
    return is_split() ? *emitter_.reshaped(view, outline_) : view;
  }

  uint16_t operand(const Node* value, bool may_copy = false) {
    const bool copies = may_copy && value->size() > value->shape().back() && value->size() < root_.size();
    View view =
        copies && value->is_constant()
            ? *reshaped(emitter_.constant(ops::broadcast_to(*value->value, root_.shape())), outline_.shape)
            : in_own_shape(value);
    if (copies && !value->is_constant()) view = emitter_.copy_of(*value, view);
    epilogue_.operands.push_back(view);
    return epilogue_.operands.size() - 1;
  }

  uint16_t term_for(const Node* value) {
    if (const auto found = terms_.find(value); found != terms_.end()) return found->second;
    if (value->is(ops::kDequantize)) return compute(*value);
    return add_term(*value, {.kind = Term::Kind::load, .arguments = {operand(value, wants_dense_)}});
  }

  uint16_t compute(const Node& node) {
    Term term;
    if (node.op->function) {
      term = {
          .kind = Term::Kind::apply, .function = *node.op->function, .parameters = ops::parameters_of(node)};
      for (size_t i = 0; i < node.inputs.size(); ++i) term.arguments[i] = term_for(node.inputs[i]);
    } else {
      const bool rounds = node.is(ops::kQuantize);
      term = {.kind = rounds ? Term::Kind::quantize : Term::Kind::dequantize,
              .arguments = {rounds ? term_for(node.input(0)) : operand(node.input(0)), operand(node.input(1)),
                            operand(node.input(2))}};
    }
    return add_term(node, term);
  }

  Emitter& emitter_;
  const Node& root_;
  /// It has the shape and the lengths that the epilogue iterates over.
  View outline_;
  bool wants_dense_ = false;
  Epilogue epilogue_;
  std::map<const Node*, uint16_t> terms_;
};

}  // namespace

View rows_or_repeats(Emitter& emitter, const Node* value) {
  const View view = emitter.view(value);
  return !view.strides.empty() && view.strides.back() == 0 ? view : emitter.rows(value);
}

Epilogue epilogue_of(Emitter& emitter, const Node& root, const Group& group) {
  return EpilogueBuilder(emitter, root).build(group);
}

}  // namespace intaglio::lower
