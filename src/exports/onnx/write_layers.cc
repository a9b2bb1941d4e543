// Convolutions, products, pools, reductions and samplers.
#include "compiler/ops/ops.h"
#include "exports/onnx/marks.h"
#include "exports/onnx/writer.h"
#include "support/shape.h"

namespace intaglio::exports {
namespace {

std::string read_weights(Writer& writer, const Node& conv, const Shape& order) {
  std::string weights = writer.read(*conv.input(1), order);
  if (!conv.is(kCodedConv)) return weights;
  const std::string zero_points =
      writer.draft.constant(Tensor(conv.input(1)->dtype(), conv.input(3)->shape()));
  return writer.draft.add("DequantizeLinear", {weights, writer.read(*conv.input(3)), zero_points},
                          {{"axis", order[0]}});
}

Value write_conv(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  const Node& x = *node.input(0);
  const int64_t groups = node.integer("groups");
  if (node.input(1)->rank() > 2) {
    const Shape order = channels_first_order(x.rank());
    OnnxAttributes attributes = window_attributes(node);
    attributes["group"] = groups;
    return {draft.add("Conv",
                      {writer.read(x, order), read_weights(writer, node, order), writer.read(*node.input(2))},
                      attributes),
            order};
  }
  if (groups != 1) refuse_export(node, "it is a product in groups");
  if (x.rank() == 2)
    return {
        draft.add("Gemm", {writer.read(x), read_weights(writer, node, {0, 1}), writer.read(*node.input(2))},
                  {{"transB", int64_t{1}}}),
        {0, 1}};
  const std::string product = draft.add("MatMul", {writer.read(x), read_weights(writer, node, {1, 0})});
  return {node.input(2)->uniform_value() == 0 ? product
                                              : draft.add("Add", {product, writer.read(*node.input(2))}),
          iota(x.rank())};
}

Value write_pool(Writer& writer, const Node& node) {
  const std::string x = writer.read_channels_first(*node.input(0));
  return {ops::reduction_of(node) == Reduction::max
              ? writer.draft.add("MaxPool", {x}, window_attributes(node))
              : write_window_sums(writer.draft, x, node.shape().back(), 1, window_attributes(node)),
          channels_first_order(node.rank())};
}

Value write_reduce(Writer& writer, const Node& node) {
  Draft& draft = writer.draft;
  const Shape order = writer.order_of(node.inputs);
  const DType dtype = node.dtype() == DType::f32 ? DType::f32 : DType::i64;
  const std::string x = draft.cast(writer.read(*node.input(0), order), node.dtype(), dtype);
  const int64_t axis = order[node.axis()];
  const bool is_sum = ops::reduction_of(node) == Reduction::sum;
  if (node.is(ops::kScan) && !is_sum)
    refuse_export(node, "of the running reductions, only the sum is exported");
  const char* op_type =
      std::array{"ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax"}.at(node.integer("reduction"));
  const std::string result =
      node.is(ops::kScan) ? draft.add("CumSum", {x, draft.scalar(DType::i32, static_cast<double>(axis))})
      : draft.opset() >= (is_sum ? 13 : 18) ? draft.add(op_type, {x, draft.list({axis})})
                                            : draft.add(op_type, {x}, {{"axes", Shape{axis}}});
  return {draft.cast(result, dtype, node.dtype()), order};
}

Value write_softmax(Writer& writer, const Node& node) {
  Shape order = writer.order_of(node.inputs);
  // Before opset 13, Softmax runs over all the axes from its own on.
  if (writer.draft.opset() < 13)
    order = inverse_order(
        permuted(inverse_order(order), order_moving(node.rank(), order[node.axis()], node.rank() - 1)));
  return {writer.draft.add("Softmax", {writer.read(*node.input(0), order)}, {{"axis", order[node.axis()]}}),
          order};
}

Value write_grid_sample(Writer& writer, const Node& node) {
  const int64_t mode = node.integer("mode");
  const bool has_prefix =
      writer.draft.opset() < 20 && mode != static_cast<int64_t>(GridSampling::Mode::nearest);
  const Node& image = *node.input(0);
  const Node& grid = *node.input(1);
  const bool realigns = writer.aligns_corners && node.integer("align_corners") == 0 && image.rank() == 4 &&
                        std::min(image.shape()[1], image.shape()[2]) > 1 &&
                        node.integer("padding") != static_cast<int64_t>(GridSampling::Padding::reflection);
  const auto read_grid = [&] {
    if (!realigns) return writer.read(grid);
    const auto stretch = [&](int axis) {
      return static_cast<float>(image.shape()[axis]) / static_cast<float>(image.shape()[axis] - 1);
    };
    return writer.scaled(writer.read(grid), {stretch(2), stretch(1)});
  };
  const OnnxAttributes attributes = {
      {"mode", text(has_prefix ? "bi" : "", std::array{"linear", "nearest", "cubic"}.at(mode))},
      {"padding_mode", text(std::array{"zeros", "border", "reflection"}.at(node.integer("padding")))},
      {"align_corners", realigns ? 1 : node.integer("align_corners")}};
  const auto sample_at = [&](const std::string& points) {
    return writer.draft.add("GridSample", {writer.read_channels_first(image), points}, attributes);
  };
  const Shape order = channels_first_order(node.rank());
  if (grid.rank() == image.rank()) return {sample_at(read_grid()), order};

  // ONNX wants as many axes of points as the image has.
  Shape row(image.rank(), 1);
  row.front() = grid.shape().front();
  row.back() = grid.shape().back();
  row[1] = element_count(Shape(grid.shape().begin() + 1, grid.shape().end() - 1));
  Shape sampled(image.rank(), 1);
  sampled[0] = row[0];
  sampled[1] = image.shape().back();
  sampled[2] = row[1];
  const std::string values = sample_at(writer.draft.reshape(read_grid(), grid.shape(), row));
  return {writer.draft.reshape(values, sampled, stored_shape(node, order)), order};
}

Value write_roi_align(Writer& writer, const Node& node) {
  if (node.integer("whole_pixels") != 0) refuse_export(node, "MaxRoiPool is not exported");
  OnnxAttributes attributes = {{"output_height", node.integer("height")},
                               {"output_width", node.integer("width")},
                               {"sampling_ratio", node.integer("samples")},
                               {"mode", text(node.integer("maximum") != 0 ? "max" : "avg")}};
  if (writer.draft.opset() >= 16 || node.integer("half_pixel") != 0)
    attributes["coordinate_transformation_mode"] =
        text(node.integer("half_pixel") != 0 ? "half_pixel" : "output_half_pixel");
  return {writer.draft.add("RoiAlign",
                           {writer.read_channels_first(*node.input(0)), writer.read(*node.input(1)),
                            writer.read(*node.input(2))},
                           attributes),
          channels_first_order(4)};
}

}  // namespace

std::string write_window_sums(Draft& draft, const std::string& image, int64_t channels, float weight,
                              OnnxAttributes window) {
  Shape shape = {channels, 1};
  std::ranges::copy(std::get<Shape>(window.at("kernel_shape")), std::back_inserter(shape));
  window["group"] = channels;
  const std::string weights = draft.constant(Tensor(shape, std::vector<float>(element_count(shape), weight)));
  return draft.add("Conv", {image, weights}, std::move(window));
}

OnnxAttributes window_attributes(const Node& node) {
  const ops::Window window = ops::Window::of(node);
  OnnxAttributes attributes = {
      {"kernel_shape", window.kernel}, {"strides", window.strides}, {"pads", window.pads}};
  if (element_count(window.dilations) > 1) attributes["dilations"] = window.dilations;
  return attributes;
}

std::optional<Value> write_layer(Writer& writer, const Node& node) {
  if (node.is(ops::kConv) || node.is(kCodedConv)) return write_conv(writer, node);
  if (node.is(ops::kPool)) return write_pool(writer, node);
  if (node.is(ops::kReduce) || node.is(ops::kScan)) return write_reduce(writer, node);
  if (node.is(ops::kSoftmax)) return write_softmax(writer, node);
  if (node.is(ops::kGridSample)) return write_grid_sample(writer, node);
  if (node.is(ops::kRoiAlign)) return write_roi_align(writer, node);
  if (!node.is(ops::kMatMul)) return std::nullopt;
  return Value{writer.draft.add("MatMul", {writer.read(*node.input(0)), writer.read(*node.input(1))}),
               iota(node.rank())};
}

}  // namespace intaglio::exports
