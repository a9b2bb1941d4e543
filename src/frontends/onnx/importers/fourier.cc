// A DFT is a product with a constant matrix. At the lengths of feature maps that is fast, and can be
// quantized.
#include <cmath>
#include <numbers>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

constexpr int64_t kLongestTransform = 2048;

struct Transform {
  int64_t length;
  bool is_inverse;
  /// Whether the spectrum is that of a real signal, and so is held only up to its middle.
  bool is_one_sided;

  [[nodiscard]] bool gives_reals() const { return is_inverse && is_one_sided; }
  [[nodiscard]] int64_t inputs() const { return gives_reals() ? length / 2 + 1 : length; }
  [[nodiscard]] int64_t outputs() const { return is_one_sided && !is_inverse ? length / 2 + 1 : length; }

  /// [output][its real and imaginary part][input][its parts].
  [[nodiscard]] Tensor matrix(int64_t given_inputs, int64_t input_parts) const {
    const int64_t output_parts = gives_reals() ? 1 : 2;
    Tensor weights(DType::f32, {outputs() * output_parts, given_inputs * input_parts});
    auto next = weights.values<float>().begin();
    for (int64_t row = 0; row < outputs() * output_parts; ++row) {
      for (int64_t column = 0; column < given_inputs * input_parts; ++column) {
        const int64_t input = column / input_parts;
        // An imaginary part is a quarter of a turn away from a real one.
        const int64_t turn = (is_inverse ? 4 : -4) * (row / output_parts) * input +
                             (column % input_parts - row % output_parts) * length;
        *next++ = static_cast<float>(share_of(input) * cosine(turn));
      }
    }
    return weights;
  }

 private:
  /// An entry of a one-sided spectrum also stands for its mirror image, if it has one.
  [[nodiscard]] double share_of(int64_t input) const {
    const bool has_mirror = gives_reals() && input > 0 && 2 * input != length;
    return is_inverse ? (has_mirror ? 2.0 : 1.0) / static_cast<double>(length) : 1;
  }

  /// A whole turn is four times the length. The zeros are exact.
  [[nodiscard]] double cosine(int64_t turn) const {
    turn = std::abs(turn) % (4 * length);
    if (turn % (2 * length) == length) return 0;
    return std::cos(std::numbers::pi * static_cast<double>(turn) / static_cast<double>(2 * length));
  }
};

int64_t number_in(const Call& call, size_t index, std::string_view role, int64_t fallback) {
  const Shape given = call.list(role, index).value_or(Shape{fallback});
  require(given.size() == 1, "its ", role, " is not one number");
  return given[0];
}

Results fourier_transform(const Call& call) {
  Node* x = call.input(0);
  const int64_t rank = x->rank();
  require(rank >= 2 && (x->type.dim(rank - 1) == Dim{1} || x->type.dim(rank - 1) == Dim{2}),
          "its input of shape ", x->shape(), " does not end in a real part, or a real and an imaginary one");
  const int64_t axis =
      call.opset() < 20 ? call.axis(rank, 1) : checked_axis(number_in(call, 2, "axis", -2), rank);
  require(axis < rank - 1, "it transforms the axis of the real and imaginary parts");
  require_static(*x, axis, "a Fourier transform");

  const int64_t size = x->shape()[axis];
  Transform transform{.is_inverse = call.flag("inverse"), .is_one_sided = call.flag("onesided")};
  transform.length = number_in(call, 1, "dft_length", transform.gives_reals() ? 2 * (size - 1) : size);
  require(transform.length > 0 && size > 0, "its signal is empty");
  if (transform.length > kLongestTransform) {
    refuse("its length of ", transform.length, " is over the limit of ", kLongestTransform,
           ". Compute the transform outside the model");
  }
  // A longer input is cut. A shorter one counts as padded with zeros, which need no weights.
  const int64_t inputs = std::min(size, transform.inputs());
  Node* lines = merge_axes(move_axis(slice(x, axis, 0, inputs), axis, rank - 2), rank - 2, 2);
  Node* weights = call.graph().add_constant(transform.matrix(inputs, x->shape().back()));
  Node* y = conv(lines, weights, filled(call.graph(), DType::f32, {weights->shape()[0]}, 0));
  y = split_axis(y, rank - 2, {{transform.outputs()}, {transform.gives_reals() ? 1 : 2}});
  return move_axis(y, rank - 2, axis);
}

}  // namespace

std::vector<Importer> fourier_importers() {
  return {
      {"DFT", fourier_transform, Runs::in_integers, "a product with a matrix, so a length of at most 2048"}};
}

}  // namespace intaglio::onnx
