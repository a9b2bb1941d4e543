#include "frontends/onnx/importers/rearrangement.h"

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/sizes.h"
#include "frontends/onnx/importers/window.h"
#include "support/convert.h"
#include "support/shape.h"

namespace intaglio::onnx {

using namespace ops;

Node* gather_or_fill(Node* x, int64_t axis, Shape indices, double filler) {
  if (std::ranges::count(indices, kOutside) == 0) return gather(x, axis, std::move(indices));
  const Type slab = x->type.with(axis, {1});
  Node* outside = slab.is_static() ? filled(*x->graph, x->dtype(), slab.shape(), filler)
                                   : expand_to(filled(*x->graph, x->dtype(), {}, filler), slab.dims());
  std::ranges::replace(indices, kOutside, x->shape()[axis]);
  return gather(concat({x, outside}, axis), axis, std::move(indices));
}

Node* reshape_items(Node* x, const Shape& shape) {
  std::vector<Dim> dims = {x->type.dim(0)};
  for (const int64_t size : shape) dims.push_back({size});
  return reshape_to(x, dims);
}

Node* flatten(Node* x) { return reshape_to(x, {merged_dim(*x->graph, x->type.dims())}); }

Node* depth_to_space(Node* x, const Shape& block) {
  const int64_t rank = std::ssize(block);
  if (element_count(block) == 1) return x;
  std::vector<Dim> split = dims_between(*x, 0, rank + 1);
  std::vector<Dim> merged = split;
  Shape order = {0};
  for (int64_t axis = 0; axis < rank; ++axis) {
    split.push_back({block[axis]});
    merged[axis + 1] = merged[axis + 1] * Dim{block[axis]};
    order.insert(order.end(), {1 + axis, 1 + rank + axis});
  }
  split.push_back({x->shape().back() / element_count(block)});
  merged.push_back(split.back());
  order.push_back(1 + 2 * rank);
  return reshape_to(transpose(reshape_to(x, split), order), merged);
}

namespace {

int64_t block_size(const Call& call) {
  const int64_t size = call.get<int64_t>("blocksize");
  require(call.input(0)->rank() == 4, "its input has the shape ", call.input(0)->shape(),
          ", but needs 4 axes");
  require(size > 0 && size <= 1 << 20, "its block size ", size, " is out of range");
  return size;
}

/// In CRD mode, swaps the two factors of the channel index. It is a gather, so that it can fold into weights.
Node* reorder_channels(const Call& call, Node* x, int64_t outer) {
  if (call.choice("mode", {"DCR", "CRD"}) == "DCR") return x;
  Shape channels = iota(x->shape().back());
  const int64_t inner = outer == 0 ? 0 : std::ssize(channels) / outer;
  for (int64_t& channel : channels) channel = channel % outer * inner + channel / outer;
  return gather(x, 3, channels);
}

Results spread_blocks(const Call& call) {
  const int64_t side = block_size(call);
  require_static(*call.input(0), 1, "a rearrangement of blocks");
  Node* x = channels_last(image_of(call));
  const int64_t channels = x->shape().back();
  require(channels % (side * side) == 0, "its ", channels, " channels do not fill blocks of ", side, " by ",
          side);
  return channels_first(depth_to_space(reorder_channels(call, x, channels / (side * side)), {side, side}));
}

Results stack_blocks(const Call& call) {
  const int64_t side = block_size(call);
  require_static(*call.input(0), 1, "a rearrangement of blocks");
  Node* x = channels_last(image_of(call));
  const std::vector<Dim> dims = x->type.dims();
  require((dims[1].size % side == 0 || is_size(dims[1])) && (dims[2].size % side == 0 || is_size(dims[2])),
          "its image of ", Shape{dims[1].size, dims[2].size}, " does not divide into blocks of ", side,
          " by ", side);
  const Dim rows = dims[1] / Dim{side};
  const Dim columns = dims[2] / Dim{side};
  x = conform(conform(x, 1, rows * Dim{side}), 2, columns * Dim{side});
  x = transpose(reshape_to(x, {dims[0], rows, {side}, columns, {side}, dims[3]}), {0, 1, 3, 2, 4, 5});
  x = reshape_to(x, {dims[0], rows, columns, {side * side * dims[3].size}});
  return channels_first(reorder_channels(call, x, side * side));
}

Node* repeat(Node* x, int64_t axis, Dim times) {
  if (times == Dim{1}) return x;
  std::vector<Dim> dims = x->type.dims();
  std::vector<Dim> copies = dims;
  copies.insert(copies.begin() + axis, times);
  dims[axis] = merged_dim(*x->graph, std::array{times, dims[axis]});
  if (x->type.dim(axis) == Dim{1}) return expand_to(x, dims);
  if (is_foreseen(x->type.dim(axis)) && is_foreseen(times))
    return reshape_to(expand_to(unsqueeze(x, axis), copies), dims);
  return gather(x, axis, apply(Function::fmod, {counting(*x->graph, dims[axis]), length_of(x, axis)}));
}

Results tile(const Call& call) {
  Node* x = call.input(0);
  const std::vector<Dim> repeats = dims_of(call, 1);
  require(std::ssize(repeats) == x->rank(), "it has ", repeats.size(), " repeats for the shape ", x->shape());
  for (int64_t axis = x->rank() - 1; axis >= 0; --axis) x = repeat(x, axis, repeats[axis]);
  return x;
}

Results center_crop_pad(const Call& call) {
  Node* x = call.input(0);
  const Shape sizes = to_vector<int64_t>(call.constant(1, "sizes"));
  const Shape axes = call.integers("axes", iota(x->rank()));
  require(sizes.size() == axes.size(), "it has ", sizes.size(), " sizes for ", axes.size(), " axes");
  element_count(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = checked_axis(axes[i], x->rank());
    const int64_t size = x->shape()[axis];
    Shape sources = iota(sizes[i]);
    for (int64_t& source : sources) {
      source += (size - sizes[i]) / 2;
      if (source < 0 || source >= size) source = kOutside;
    }
    x = gather_or_fill(x, axis, sources);
  }
  return x;
}

Results reverse_sequence(const Call& call) {
  Node* x = call.input(0);
  const int64_t time = call.integer("time_axis", 0);
  require(x->rank() >= 2 && (time == 0 || time == 1) && call.integer("batch_axis", 1) == 1 - time,
          "its time axis and its batch axis must be the first two of its input");
  require(call.input(1)->shape() == Shape{x->shape()[1 - time]}, "its lengths have the shape ",
          call.input(1)->shape(), ", but it has ", counted(x->shape()[1 - time], "sequence"));
  Node* steps = unsqueeze(counting(call.graph(), x->type.dim(time)), 1 - time);
  Node* lengths = unsqueeze(call.input(1), time);
  Node* sources = where(compare(Function::less, steps, lengths), sub(sub(lengths, 1.0), steps), steps);
  return gather_elements(x, time, expand_to(with_trailing_axes(sources, x->rank()), x->type.dims()));
}

/// For each entry of a matrix, how far it lies to the right of the main diagonal.
Node* diagonal_numbers(Node* x) {
  require(x->rank() >= 2, "its input has the shape ", x->shape(), ", which is no matrix");
  Node* rows = counting(*x->graph, x->type.dim(x->rank() - 2));
  Node* columns = counting(*x->graph, x->type.dim(x->rank() - 1));
  return sub(unsqueeze(columns, 0), unsqueeze(rows, 1));
}

Results trilu(const Call& call) {
  Node* diagonals = diagonal_numbers(call.input(0));
  const Argument k = call.has_input(1) ? Argument(reshape(call.input(1), {})) : Argument(0.0);
  Node* kept = call.flag("upper", true) ? compare(Function::less_equal, k, diagonals)
                                        : compare(Function::less_equal, diagonals, k);
  return where(kept, call.input(0), 0.0);
}

Results eye_like(const Call& call) {
  Node* x = call.input(0);
  const std::optional dtype = call.has("dtype") ? dtype_from_onnx(call.get<int64_t>("dtype")) : x->dtype();
  if (!dtype)
    refuse("it makes ", onnx_type_name(call.get<int64_t>("dtype")), ". Use a common type, such as float");
  Node* ones = compare(Function::equal, diagonal_numbers(x), static_cast<double>(call.integer("k", 0)));
  return cast(ones, computed_type(*dtype));
}

Results one_hot(const Call& call) {
  const Shape depth = to_vector<int64_t>(call.constant(1, "number of classes"));
  require(depth.size() == 1 && element_count(depth) > 0, "its depth must be one positive number");
  Node* values = call.input(2);
  require(values->shape() == Shape{2}, "its values have the shape ", values->shape(), ", but must be a pair");

  const int64_t axis = call.axis(call.input(0)->rank() + 1, -1);
  Node* indices = unsqueeze(cast(call.input(0), DType::i64), axis);
  if (call.opset() >= 11) {
    indices =
        where(compare(Function::less, indices, 0.0), add(indices, static_cast<double>(depth[0])), indices);
  }
  Shape along_axis(indices->rank(), 1);
  along_axis[axis] = depth[0];
  Node* classes = reshape(list(call.graph(), iota(depth[0])), along_axis);
  return where(compare(Function::equal, indices, classes), slice(values, 0, 1, 1), slice(values, 0, 0, 1));
}

}  // namespace

std::vector<Importer> rearrangement_importers() {
  return {
      {"CenterCropPad", center_crop_pad, Runs::on_codes, "constant sizes"},
      {"DepthToSpace", spread_blocks, Runs::on_codes},
      {"EyeLike", eye_like, Runs::at_compile_time},
      {"OneHot", one_hot, Runs::in_float, "constant depth"},
      {"ReverseSequence", reverse_sequence, Runs::on_codes},
      {"SpaceToDepth", stack_blocks, Runs::on_codes},
      {"Tile", tile, Runs::on_codes, "repeats that are constant, or follow from shapes"},
      {"Trilu", trilu, Runs::in_float},
  };
}

}  // namespace intaglio::onnx
