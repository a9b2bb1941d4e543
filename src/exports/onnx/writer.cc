#include "exports/onnx/writer.h"

#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

DType type_of(const Node& mark) { return static_cast<DType>(mark.integer("type")); }

Tensor transposed(const std::shared_ptr<const Tensor>& value, const Shape& order) {
  Graph scratch;
  return *ops::transpose(scratch.add_constant(value), order)->value;
}

/// The value's mark, looking through transposes, which write no node.
const Node* mark_of(const Node* value) {
  while (value->is(ops::kTranspose)) value = value->input(0);
  return value->is(kMark) ? value : nullptr;
}

}  // namespace

Shape channels_first_order(int64_t rank) { return order_moving(rank, 1, rank - 1); }
Shape stored_shape(const Node& node, const Shape& order) {
  return permuted(node.shape(), inverse_order(order));
}

void Writer::write(const Node& node) {
  draft.set_stem(node.sources.empty() ? node.op->name : node.sources.front());
  marks_read_.clear();
  const size_t first = draft.graph().nodes.size();
  std::optional<Value> result;
  if (node.size() == 0) result = {draft.constant(Tensor(node.dtype(), node.shape())), iota(node.rank())};
  if (node.is(kMark) && !result) result = write_mark(node);
  for (const auto family :
       {write_raised, write_whole_activation, write_pointwise, write_layout, write_layer, write_indexing}) {
    if (!result) result = family(*this, node);
  }
  if (node.is(ops::kRecurrence)) {
    fail(ErrorKind::unsupported, "cannot export ", describe_sources(node),
         " with the plan or the statistics of a bounded size. Calibrate at this size, without them.");
  }
  if (!result) refuse_export(node, "ONNX has no form of its ", node.op->name);
  define(node, std::move(*result));

  for (const onnx::SourceNode& written : std::span(draft.graph().nodes).subspan(first)) {
    for (size_t input = 0; input < written.inputs.size(); ++input) {
      if (!marks_read_.contains(written.inputs[input])) continue;
      const auto [type, scale] = marks_read_.at(written.inputs[input]);
      marked_inputs.push_back({written.name, input, type, scale});
    }
    if (node.attributes.contains(kHasInt16Weights) && is_layer(written.op_type))
      marked_inputs.push_back({written.name, 1, DType::i16});
  }
}

Value Writer::write_mark(const Node& mark) {
  Node* operand = mark.input(0);
  const Shape order = order_of(operand);
  const Node* earlier = operand->is_constant() ? nullptr : value(*operand).rounding;
  if (!writes_marks_) return {read(*operand, order), order};
  if (earlier != nullptr && earlier->attributes == mark.attributes) return value(*operand);
  return {round(read(*operand, order), mark), order, &mark};
}

std::string Writer::round(const std::string& tensor, const Node& mark) {
  const std::string scale = draft.scalar(DType::f32, mark.real("scale"));
  const std::string zero_point = draft.scalar(type_of(mark), static_cast<double>(mark.integer("zero_point")));
  return draft.add("DequantizeLinear",
                   {draft.add("QuantizeLinear", {tensor, scale, zero_point}), scale, zero_point});
}

Shape Writer::order_of(std::span<Node* const> values) const {
  const Node* largest = nullptr;
  for (Node* candidate : values) {
    if (!unmarked(candidate)->is_constant() && (largest == nullptr || candidate->size() > largest->size()))
      largest = candidate;
  }
  return largest == nullptr ? iota(values[0]->rank()) : value(*largest).order;
}

std::string Writer::reorder(const Node& node, const Value& stored, const Shape& order) {
  const Shape shape = stored_shape(node, stored.order);
  const Shape permutation = permuted(stored.order, inverse_order(order));
  if (draft.graph().initializers.contains(stored.tensor))
    return draft.constant(transposed(
        std::make_shared<Tensor>(draft.graph().initializers.at(stored.tensor).value), permutation));
  return ops::moves_nothing(shape, permutation)
             ? draft.reshape(stored.tensor, shape, stored_shape(node, order))
             : draft.add("Transpose", {stored.tensor}, {{"perm", permutation}});
}

std::string Writer::read(const Node& node, const Shape& order) {
  const auto [place, is_new] = reordered_.try_emplace({&node, order});
  std::string& tensor = place->second;
  if (is_new && node.is_constant()) {
    tensor = draft.constant(transposed(node.value, inverse_order(order)));
  } else if (is_new) {
    const Value& stored = value(node);
    tensor = reorder(node, stored, order);
    // Runtimes look for a DequantizeLinear just before each layer.
    if (tensor != stored.tensor && stored.rounding != nullptr) tensor = round(tensor, *stored.rounding);
  }
  if (const Node* mark = mark_of(&node); mark != nullptr && !writes_marks_)
    marks_read_[tensor] = {type_of(*mark), type_of(*mark) == DType::f32 ? 0 : mark->real("scale")};
  return tensor;
}

std::string Writer::read(const Node& node) { return read(node, iota(node.rank())); }
std::string Writer::read_channels_first(const Node& node) {
  return read(node, channels_first_order(node.rank()));
}

std::string Writer::scaled(const std::string& tensor, const std::vector<float>& factors) {
  std::string product = draft.add("Mul", {tensor, draft.constant(Tensor({std::ssize(factors)}, factors))});
  if (const auto mark = marks_read_.find(tensor); mark != marks_read_.end())
    marks_read_[product] = {mark->second.first, mark->second.second * std::ranges::max(factors)};
  return product;
}

std::string Writer::read_indices(const Node& indices, const Shape& order, int64_t axis_size) {
  const DType type = axis_size <= INT32_MAX ? DType::i32 : DType::i64;
  if (indices.is_constant()) return draft.cast(read(indices, order), DType::i64, type);
  // The cast comes first, since such chips cannot transpose int64 either.
  const Value& stored = value(indices);
  return reorder(indices, {draft.cast(stored.tensor, DType::i64, type), stored.order}, order);
}

}  // namespace intaglio::exports
