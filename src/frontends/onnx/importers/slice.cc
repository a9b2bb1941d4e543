#include "compiler/ops/ops.h"
#include "compiler/ops/scalars.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/sizes.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

/// Gives a part the static lengths of the first, which may be the empty start of a list that grows in a loop.
Node* fitted_to_first(Node* part, const Node& first, int64_t axis) {
  if (part->rank() != first.rank()) return part;
  for (const int64_t other : part->type.bounded_axes()) {
    if (other != axis && !is_size(part->type.dim(other)) &&
        first.type.dim(other) == Dim{part->shape()[other]})
      part = conform(part, other, first.type.dim(other));
  }
  return part;
}

Results concatenate(const Call& call) {
  std::vector<Node*> parts = call.inputs();
  const int64_t axis = call.axis(parts[0]->rank(), 1);
  if (call.context().runs != nullptr) {
    for (Node*& part : std::span(parts).subspan(1)) part = fitted_to_first(part, *parts[0], axis);
  }
  return concat(parts, axis);
}

/// Splits an axis that is a size, into the parts that the node gives or else into equal ones.
std::vector<Node*> split_size(const Call& call, Node* x, int64_t axis) {
  const auto count = static_cast<int64_t>(call.output_count());
  const Dim whole = x->type.dim(axis);
  std::vector<Dim> sizes =
      call.has_input(1) ? dims_of(call, 1) : Type(x->dtype(), call.integers("split", {})).dims();
  const bool are_equal = sizes.empty();
  Dim total{0};
  for (int64_t part = 0; part < count; ++part) {
    if (are_equal) sizes.push_back(calculate(Function::min, divided_up(whole, count), whole - total));
    require(part < std::ssize(sizes) && sizes[part].size >= 0, "its sizes do not fit its ", count,
            " outputs");
    if (!is_foreseen(sizes[part])) static_cast<void>(call.constant(1, "sizes"));
    total = total + sizes[part];
  }
  x = conform(x, axis, total);
  std::vector<Node*> parts;
  Dim start{0};
  for (const Dim size : sizes) parts.push_back(crop(x, axis, std::exchange(start, start + size), size));
  return parts;
}

Results split(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), 0);
  if (call.output_count() == 1) return x;
  if (is_size(x->type.dim(axis))) return split_size(call, x, axis);
  const int64_t size = x->shape()[axis];
  const auto count = static_cast<int64_t>(call.output_count());
  Shape sizes = call.list("split", 1).value_or(Shape{});
  for (int64_t left = size; !call.has("split") && !call.has_input(1) && std::ssize(sizes) < count;
       left -= sizes.back()) {
    sizes.push_back(std::min(ceil_div(size, count), left));
  }
  std::vector<Node*> parts;
  int64_t start = 0;
  for (const int64_t part : sizes) {
    require(part >= 0 && part <= size - start, "its parts [", join(sizes, ", "), "] exceed the axis of ",
            size);
    parts.push_back(slice(x, axis, std::exchange(start, start + part), part));
  }
  require(start == size && std::ssize(parts) == count, "its parts [", join(sizes, ", "),
          "] do not make up the axis of ", size);
  return parts;
}

Node* slice_axis(Node* x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  const int64_t size = x->shape()[axis];
  step = std::clamp(step, -size - 1, size + 1);
  const auto position = [&](int64_t index, int64_t lowest) {
    return std::min(std::max(index < 0 ? index + size : index, lowest), step > 0 ? size : size - 1);
  };
  start = position(start, 0);
  end = position(end, step > 0 ? 0 : -1);
  if (step > 0) return slice(x, axis, start, ceil_div(std::max<int64_t>(end - start, 0), step), step);
  Shape indices;
  for (int64_t index = start; index > end; index += step) indices.push_back(index);
  return gather(x, axis, indices);
}

/// As `slice_axis`, where the axis's length or the bounds are known only at run time. The result is bounded.
Node* slice_in_each_run(Node* x, int64_t axis, Node* start, Node* end, int64_t step) {
  const int64_t capacity = x->shape()[axis];
  Node* length = length_of(x, axis);
  step = std::clamp(step, -capacity - 1, capacity + 1);
  const auto position = [&](Node* index, double lowest) {
    const Bounds bounds = bounds_of(index);
    if (bounds.low >= static_cast<double>(capacity) || index == length)
      return step > 0 ? length : sub(length, 1.0);
    if (bounds.low < 0) {
      index = max(index, static_cast<double>(-capacity - 1));
      index = max(bounds.high < 0 ? add(index, length)
                                  : where(compare(Function::less, index, 0.0), add(index, length), index),
                  lowest);
    }
    return min(index, step > 0 ? length : sub(length, 1.0));
  };
  end = position(end, step > 0 ? 0 : -1);
  if (known_value(start) == 0 && step == 1) return limit(x, axis, bounded_dim(end, capacity));

  start = position(start, 0);
  const auto stride = static_cast<double>(std::abs(step));
  Node* distance = step > 0 ? sub(end, start) : sub(start, end);
  const Dim count = bounded_dim(div(add(distance, stride - 1), stride), ceil_div(capacity, std::abs(step)));
  if (const std::optional first = as_size(start);
      first && least_of(*first) >= 0 && step > 0 && is_foreseen(count) && is_foreseen(x->type.dim(axis)))
    return crop(x, axis, *first, count, step);
  return gather(x, axis, add(start, mul(counting(*x->graph, count), static_cast<double>(step))));
}

/// x[i : i + 1], in an iteration that the loop may not reach. There it gives a stand-in, since what follows
/// usually needs a row. Null if the slice is another.
Node* row_if(Node* runs, Node* x, int64_t axis, Node* start, Node* end) {
  const int64_t row = known_value(start).value_or(-1);
  if (runs == nullptr || row < 0 || row >= x->shape()[axis] || known_value(end) != row + 1) return nullptr;
  Node* is_there = compare(Function::less, start, length_of(x, axis));
  Node* count = where(runs, cast(is_there, DType::i64), 1.0);
  return limit(gather_if(is_there, x, axis, reshape(start, {1})), axis, bounded_dim(count, 1));
}

std::vector<Node*> bounds_in(const Call& call, std::string_view attribute, size_t index) {
  if (!call.has(attribute)) return scalars_of(call, index);
  std::vector<Node*> scalars;
  for (const int64_t value : call.get<Shape>(attribute)) scalars.push_back(length_of(call.graph(), {value}));
  return scalars;
}

Results slice_axes(const Call& call) {
  Node* x = call.input(0);
  const std::vector<Node*> starts = bounds_in(call, "starts", 1);
  const std::vector<Node*> ends = bounds_in(call, "ends", 2);
  const Shape axes = call.list("axes", 3).value_or(iota(std::ssize(starts)));
  const Shape steps = call.list("steps", 4).value_or(Shape(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its starts, ends, axes and steps differ in number");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = checked_axis(axes[i], x->rank());
    require(steps[i] != 0, "its step is 0");
    const bool is_fixed =
        starts[i]->is_constant() && ends[i]->is_constant() && x->type.dim(axis).length == nullptr;
    if (is_fixed) {
      x = slice_axis(x, axis, *known_value(starts[i]), *known_value(ends[i]), steps[i]);
      continue;
    }
    Node* row = steps[i] == 1 ? row_if(call.context().runs, x, axis, starts[i], ends[i]) : nullptr;
    x = row != nullptr ? row : slice_in_each_run(x, axis, starts[i], ends[i], steps[i]);
  }
  return x;
}

int64_t padding_source(std::string_view mode, int64_t position, int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

/// As `padding_source`, for each of the positions.
Node* padding_sources(std::string_view mode, Node* positions, Node* length) {
  Node* last = sub(length, 1.0);
  if (mode == "edge") return min(max(positions, 0.0), last);
  Node* period = mode == "wrap" ? length : max(mul(last, 2.0), 1.0);
  Node* phase = apply(Function::fmod, {add(apply(Function::fmod, {positions, period}), period), period});
  return mode == "wrap" ? phase : min(phase, sub(period, phase));
}

Node* pad_axis(Node* x, int64_t axis, int64_t before, int64_t after, std::string_view mode, Node* value) {
  require(std::in_range<int32_t>(before) && std::in_range<int32_t>(after), "its pads are out of range");
  const int64_t cut = std::max<int64_t>(-before, 0);
  if (before < 0 || after < 0) x = slice(x, axis, cut, x->shape()[axis] - cut + std::min<int64_t>(after, 0));
  before = std::max<int64_t>(before, 0);
  after = std::max<int64_t>(after, 0);
  if (mode == "constant") {
    const auto border = [&](int64_t size) { return expand_to(value, x->type.with(axis, {size}).dims()); };
    return concat({border(before), x, border(after)}, axis);
  }
  const int64_t size = x->shape()[axis];
  require(size > 0, "it repeats the entries of an empty axis");
  Shape indices = iota(before + size + after);
  for (int64_t& index : indices) index = padding_source(mode, index - before, size);
  return gather(x, axis, indices);
}

/// Padding by amounts that may be negative or follow from lengths, or along a bounded axis.
Node* pad_in_each_run(const Call& call, Node* x, int64_t axis, Node* before, Node* after,
                      std::string_view mode, Node* value) {
  const std::array borders = {as_size(before), as_size(after)};
  if (mode == "constant" && is_foreseen(x->type.dim(axis)) &&
      std::ranges::all_of(borders,
                          [](std::optional<Dim> border) { return border && least_of(*border) >= 0; })) {
    const auto border = [&](Dim size) { return expand_to(value, x->type.with(axis, size).dims()); };
    return concat({border(*borders[0]), x, border(*borders[1])}, axis);
  }
  Node* length = length_of(x, axis);
  // Models pad by `size - length` to give a selection a fixed size, so that result is static.
  const bool fills_up = known_value(before) == 0 && after->is(Function::sub) && after->input(1) == length;
  const Dim dim = dim_of(call, 1, fills_up ? after->input(0) : add(add(length, before), after));
  Node* sources = sub(counting(call.graph(), dim), before);
  if (mode != "constant") return gather(x, axis, padding_sources(mode, sources, length));
  Node* with_filler = concat({x, expand_to(value, x->type.with(axis, {1}).dims())}, axis);
  return gather(with_filler, axis, min(max(sources, -1.0), length));
}

Results pad(const Call& call) {
  Node* x = call.input(0);
  const std::vector<Node*> pads = bounds_in(call, "pads", 1);
  const Shape axes = call.list("axes", 3).value_or(iota(x->rank()));
  require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(), " axes");
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  Node* value = call.has_elements(2) ? reshape(call.input(2), {})
                                     : filled(call.graph(), x->dtype(), {}, call.real("value", 0));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = checked_axis(axes[i], x->rank());
    const auto [before, after] = std::pair(known_value(pads[i]), known_value(pads[axes.size() + i]));
    if (before == 0 && after == 0) continue;
    const bool is_static = x->type.dim(axis).length == nullptr;
    const bool is_simple =
        before && after && (mode == "constant" ? std::min(*before, *after) >= 0 : is_static);
    if (mode != "constant" && !is_simple && bounds_of(min(pads[i], pads[axes.size() + i])).low < 0) {
      // Pads that come with the data have a refusal of their own.
      if (!as_size(pads[i]) || !as_size(pads[axes.size() + i])) std::ignore = call.list("pads", 1);
      refuse("it may cut and repeat entries of an axis whose length varies. Cut them with a Slice");
    }
    x = is_simple ? pad_axis(x, axis, *before, *after, mode, value)
                  : pad_in_each_run(call, x, axis, pads[i], pads[axes.size() + i], mode, value);
  }
  return x;
}

}  // namespace

std::vector<Importer> slice_importers() {
  return {
      {"Concat", concatenate, Runs::on_codes},
      {"Pad", pad, Runs::on_codes},
      {"Slice", slice_axes, Runs::on_codes},
      {"Split", split, Runs::on_codes},
  };
}

}  // namespace intaglio::onnx
