#include "base/convert.h"
#include "base/shape.h"
#include "onnx/importer.h"
#include "ops/ops.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

Results concatenate(const Call& call) {
  const std::vector<Node*> parts = call.inputs();
  return concat(parts, call.axis(parts[0]->rank(), 1));
}

Results split(const Call& call) {
  Node* x = call.input(0);
  const int64_t axis = call.axis(x->rank(), 0);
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
  require(step != 0, "its step is 0");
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

Results slice_axes(const Call& call) {
  Node* x = call.input(0);
  const Shape starts = call.list("starts", 1).value_or(Shape{});
  const Shape ends = call.list("ends", 2).value_or(Shape{});
  const Shape axes = call.list("axes", 3).value_or(iota(std::ssize(starts)));
  const Shape steps = call.list("steps", 4).value_or(Shape(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its starts, ends, axes and steps differ in number");
  for (size_t i = 0; i < axes.size(); ++i)
    x = slice_axis(x, checked_axis(axes[i], x->rank()), starts[i], ends[i], steps[i]);
  return x;
}

Results gather_entries(const Call& call) {
  Node* data = call.input(0);
  Node* indices = cast(call.input(1), DType::i64);
  const int64_t axis = call.axis(data->rank(), 0);
  Shape shape = data->shape();
  shape.insert(shape.erase(shape.begin() + axis), indices->shape().begin(), indices->shape().end());
  return reshape(gather(data, axis, reshape(indices, {indices->size()})), shape);
}

int64_t padding_source(std::string_view mode, int64_t position, int64_t size) {
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

Node* pad_axis(Node* x, int64_t axis, int64_t before, int64_t after, std::string_view mode, Node* value) {
  require(std::max(std::abs(before), std::abs(after)) <= INT32_MAX, "its pads are out of range");
  const int64_t cut = std::max<int64_t>(-before, 0);
  x = slice(x, axis, cut, x->shape()[axis] - cut + std::min<int64_t>(after, 0));
  before = std::max<int64_t>(before, 0);
  after = std::max<int64_t>(after, 0);
  if (mode == "constant") {
    const auto border = [&](int64_t size) { return expand(value, x->type.with(axis, {size}).shape()); };
    return concat({border(before), x, border(after)}, axis);
  }
  const int64_t size = x->shape()[axis];
  require(size > 0, "it repeats the entries of an empty axis");
  Shape indices = iota(before + size + after);
  for (int64_t& index : indices) index = padding_source(mode, index - before, size);
  return gather(x, axis, indices);
}

Results pad(const Call& call) {
  Node* x = call.input(0);
  const Shape pads = call.list("pads", 1).value_or(Shape{});
  const Shape axes = call.list("axes", 3).value_or(iota(x->rank()));
  require(pads.size() == 2 * axes.size(), "it has ", pads.size(), " pads for ", axes.size(), " axes");
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  Node* value = call.has_input(2) && call.input(2)->size() > 0
                    ? reshape(call.input(2), {})
                    : filled(call.graph(), x->dtype(), {}, call.real("value", 0));
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto [before, after] = std::pair(pads[i], pads[axes.size() + i]);
    if (before != 0 || after != 0)
      x = pad_axis(x, checked_axis(axes[i], x->rank()), before, after, mode, value);
  }
  return x;
}

}  // namespace

std::vector<Importer> slice_importers() {
  return {
      {"Concat", concatenate, Runs::on_codes},
      {"Gather", gather_entries, Runs::on_codes},
      {"Pad", pad, Runs::on_codes},
      {"Slice", slice_axes, Runs::on_codes},
      {"Split", split, Runs::on_codes},
  };
}

}  // namespace intaglio::onnx
