// A sequence exists only at import, as a list of the graph's values.
#include "frontends/onnx/importers/sequence.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "support/convert.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

std::vector<Node*> fixed_items(const Call& call) {
  if (call.sequence(0).length != nullptr) {
    refuse(
        "the length of its sequence depends on the model's inputs, so it can only be counted, stacked or "
        "concatenated. Stack it in the model, and work on that tensor");
  }
  return call.sequence(0).items;
}

/// The position in input `index`, which may count from the end, and is at most `last`.
int64_t position_in(const Call& call, size_t index, int64_t count, int64_t last) {
  const Shape given = to_vector<int64_t>(call.constant(index, "positions"));
  require(given.size() == 1 && given[0] >= -count && given[0] <= last, "its position [", join(given, ", "),
          "] is outside a sequence of ", count);
  return given[0] < 0 ? given[0] + count : given[0];
}

Results empty_sequence(const Call& /*call*/) { return Sequence{}; }

Results construct(const Call& call) { return Sequence{call.inputs()}; }

Results insert(const Call& call) {
  std::vector<Node*> items = fixed_items(call);
  const int64_t count = std::ssize(items);
  items.insert(items.begin() + (call.has_input(2) ? position_in(call, 2, count, count) : count),
               call.input(1));
  return Sequence{items};
}

Results erase(const Call& call) {
  std::vector<Node*> items = fixed_items(call);
  const int64_t count = std::ssize(items);
  require(count > 0, "its sequence is empty");
  items.erase(items.begin() + (call.has_input(1) ? position_in(call, 1, count, count - 1) : count - 1));
  return Sequence{items};
}

Results item_at(const Call& call) {
  const std::vector<Node*> items = fixed_items(call);
  return items[position_in(call, 1, std::ssize(items), std::ssize(items) - 1)];
}

Results count_items(const Call& call) {
  return length_of(call.graph(), {std::ssize(call.sequence(0).items), call.sequence(0).length});
}

Results join_items(const Call& call) {
  const Sequence& sequence = call.sequence(0);
  require(!sequence.items.empty(), "its sequence is empty");
  const int64_t rank = sequence.items[0]->rank();
  if (call.flag("new_axis")) return stacked(sequence, call.axis(rank + 1, 0));
  const int64_t axis = call.axis(rank, 0);
  Node* whole = concat(sequence.items, axis);
  if (sequence.length == nullptr) return whole;
  Node* length = length_of(call.graph(), {0});
  for (size_t i = 0; i < sequence.items.size(); ++i) {
    Node* is_there = compare(Function::less, static_cast<double>(i), sequence.length);
    length = add(length, where(is_there, length_of(sequence.items[i], axis), 0.0));
  }
  return limit(whole, axis, bounded_dim(length, whole->shape()[axis]));
}

/// The sizes of the parts of an axis, from a list of them or from one for all.
Shape part_sizes(const Call& call, int64_t size) {
  Shape given = call.has_input(1) ? to_vector<int64_t>(call.constant(1, "sizes")) : Shape{1};
  if (call.has_input(1) && call.input(1)->rank() > 0) return given;
  require(given[0] > 0, "its parts have the size ", given[0]);
  if (size / given[0] > kMostIterations)
    refuse("it makes over ", kMostIterations, " parts. Export the model so that it keeps the tensor whole");
  Shape sizes(size / given[0], given[0]);
  if (size % given[0] != 0) sizes.push_back(size % given[0]);
  return sizes;
}

Results split_into_items(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), 0);
  require_static(*x, axis, "a split into a sequence");
  const bool keeps_axis = call.has_input(1) || call.flag("keepdims", true);
  Sequence parts;
  int64_t left = x->shape()[axis];
  for (const int64_t size : part_sizes(call, left)) {
    require(size >= 0 && size <= left, "its parts exceed the axis of ", x->shape()[axis]);
    Node* part = slice(x, axis, x->shape()[axis] - std::exchange(left, left - size), size);
    parts.items.push_back(keeps_axis ? part : squeeze(part, axis));
  }
  require(left == 0, "its parts do not make up the axis of ", x->shape()[axis]);
  return parts;
}

Results map_items(const Call& call) {
  const size_t count = fixed_items(call).size();
  const SourceGraph& body = call.subgraph("body");
  std::vector<Value> results(body.outputs.size(), Sequence{});
  for (size_t item = 0; item < count; ++item) {
    std::vector<Value> inputs;
    for (size_t index = 0; index < call.input_count(); ++index) {
      const auto* sequence = std::get_if<Sequence>(&call.value(index));
      require(sequence == nullptr || (sequence->items.size() == count && sequence->length == nullptr),
              "its sequences differ in length");
      inputs.emplace_back(sequence != nullptr ? sequence->items[item] : call.input(index));
    }
    const std::vector<Value> outputs = call.context().import(body, inputs, call.context().runs);
    for (size_t index = 0; index < results.size(); ++index)
      std::get<Sequence>(results[index]).items.push_back(tensor_in(outputs[index], "a result of its body"));
  }
  return results;
}

}  // namespace

Node* stacked(const Sequence& sequence, int64_t axis) {
  std::vector<Node*> parts = sequence.items;
  for (Node*& part : parts) part = unsqueeze(part, checked_axis(axis, part->rank() + 1));
  axis = checked_axis(axis, parts.at(0)->rank());
  Node* whole = concat(parts, axis);
  return sequence.length == nullptr ? whole
                                    : limit(whole, axis, bounded_dim(sequence.length, std::ssize(parts)));
}

std::vector<Importer> sequence_importers() {
  constexpr std::string_view kLimits = "a constant position";
  return {
      {"ConcatFromSequence", join_items, Runs::on_codes},
      {"SequenceAt", item_at, Runs::at_compile_time, kLimits},
      {"SequenceConstruct", construct, Runs::at_compile_time,
       "no input or output of the model is a sequence"},
      {"SequenceEmpty", empty_sequence, Runs::at_compile_time},
      {"SequenceErase", erase, Runs::at_compile_time, kLimits},
      {"SequenceInsert", insert, Runs::at_compile_time, kLimits},
      {"SequenceLength", count_items, Runs::at_compile_time},
      {"SequenceMap", map_items, Runs::at_compile_time},
      {"SplitToSequence", split_into_items, Runs::on_codes, "constant sizes, along a static axis"},
  };
}

}  // namespace intaglio::onnx
