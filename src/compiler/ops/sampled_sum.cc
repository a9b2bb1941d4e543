#include "compiler/ops/indexing.h"
#include "compiler/ops/sample.h"
#include "numerics/arithmetic.h"

namespace intaglio::ops {
namespace {

Type infer_sampled_sum(const Node& node) {
  require(!node.inputs.empty() && node.inputs.size() % 3 == 0, "it takes three inputs for each level");
  sampling_of(node);
  Shape result;
  for (size_t level = 0; level < node.inputs.size(); level += 3) {
    for (const Node* input : std::span(node.inputs).subspan(level, 3)) {
      require_dtype(*input, DType::f32);
      require(input->type.is_static() && input->size() > 0, "an input is bounded or empty");
    }
    const Shape& images = node.input(level)->shape();
    const Shape& weights = node.input(level + 2)->shape();
    require(images.size() == 4 && weights.size() == 5 && images[0] == weights[0] * weights[1] &&
                images[3] % weights[4] == 0 &&
                node.input(level + 1)->shape() == Shape{weights[0], weights[1], weights[2], weights[3], 2},
            "images of ", images, " do not fit their grid, or weights of ", weights);
    const Shape shape = {weights[0], weights[2], images[3]};
    require(level == 0 || shape == result, "its levels differ in shape");
    result = shape;
  }
  return {DType::f32, result};
}

/// `at` is a position in the result.
float sum_of_level(const GridSampling& sampling, Arguments level, const Shape& at) {
  const Shape& images = level[0]->shape();
  const Shape& weights = level[2]->shape();
  const Shape strides = dense_strides(images);
  const std::array<ImageAxis, 2> axes = {{{images[1], strides[1]}, {images[2], strides[2]}}};
  float sum = 0;
  Taps taps;
  for (int64_t view = at[0] * weights[1]; view < (at[0] + 1) * weights[1]; ++view) {
    const int64_t first = (view * weights[2] + at[1]) * weights[3];
    for (int64_t point = first; point < first + weights[3]; ++point) {
      const float weight = level[2]->values<float>()[point * weights[4] + at[2] / (images[3] / weights[4])];
      grid_taps(sampling, axes, &level[1]->values<float>()[2 * point], taps);
      for (int64_t tap = 0; tap < taps.count; ++tap) {
        sum = arithmetic::fma(weight * taps.weights[tap],
                              level[0]->values<float>()[view * strides[0] + taps.offsets[tap] + at[2]], sum);
      }
    }
  }
  return sum;
}

void evaluate_sampled_sum(const Node& node, Arguments arguments, Tensor& result) {
  const GridSampling sampling = sampling_of(node);
  float* next = result.values<float>().data();
  for_each_index(result.shape(), [&](const Shape& at) {
    float sum = sum_of_level(sampling, arguments.first(3), at);
    for (size_t level = 3; level < arguments.size(); level += 3)
      sum += sum_of_level(sampling, arguments.subspan(level, 3), at);
    *next++ = sum;
  });
}

}  // namespace

const Op kSampledSum{"sampled_sum", infer_sampled_sum, evaluate_sampled_sum, computes,
                     Axes::fixed,   ignores_padding,   kEstimatedGradient,   kOwnLowering};

}  // namespace intaglio::ops
