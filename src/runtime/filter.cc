#include "runtime/filter.h"

namespace intaglio::runtime {

Filter::Filter(const Preparation& preparation) {
  const View& input = preparation.input(0);
  const View& output = preparation.step.output;
  const Shape& shape = preparation.input(1).shape;
  require(shape.size() >= 2 && !input.shape.empty() && !output.shape.empty(),
          "its weights have a wrong rank");
  const int64_t outputs = shape.front();
  const int64_t channels = input.shape.back();

  kernel.assign(shape.begin() + 1, shape.end() - 1);
  groups = preparation.parameter("groups", 1, std::max<int64_t>(channels, 1));
  group_inputs = shape.back();
  group_outputs = outputs / groups;
  require(channels % groups == 0 && channels / groups == group_inputs && outputs % groups == 0 &&
              output.shape.back() == outputs,
          "its weights do not fit its channels");

  const bool is_like_input =
      input.dtype == DType::f32 || (input.dtype == DType::i16 && preparation.input(1).dtype == DType::i16);
  weight_type = is_like_input ? input.dtype : DType::i8;
  weights = preparation.constant(1, weight_type, shape);
  biases = preparation.constant<float>(2, {outputs});
  multipliers = preparation.constant<float>(3, {outputs});
  zero_points = preparation.constant(4, input.dtype, {channels});
}

}  // namespace intaglio::runtime
