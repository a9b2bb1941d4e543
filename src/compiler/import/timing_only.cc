#include "compiler/import/timing_only.h"

#include <random>

#include "compiler/import/inputs.h"
#include "samples/sources/sample_spool.h"
#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {

void assume_batch_of_one(const onnx::SourceModel& model, CompileOptions& options) {
  options.input_shapes = given_shapes(model, options);
  for (const onnx::SourceValue& input : model.graph.inputs) {
    Shape shape = input.shape.value_or(Shape{});
    if (shape.empty() || shape[0] >= 0 || std::ranges::count(shape, -1) > 1) continue;
    shape[0] = 1;
    options.input_shapes.try_emplace(input.name, shape);
  }
}

void adopt_timing_only(const onnx::SourceModel& model, CompileOptions& options) {
  assume_batch_of_one(model, options);
  if (options.precision == Precision::float32) return;
  options.rounding = Rounding::nearest;
  options.ranges = {RangeMethod::min_max};
}

std::unique_ptr<SampleSource> generate_samples(std::span<const TensorSpec> inputs) {
  std::minstd_rand random;
  TensorMap sample;
  for (const TensorSpec& input : inputs) {
    std::vector<float> values(element_count(input.shape));
    const float unit = is_float(input.dtype) ? 1.0F / 127 : 1;
    if (is_float(input.dtype) || input.dtype == DType::u8 || input.dtype == DType::i8)
      std::ranges::generate(values, [&] { return static_cast<float>(random() % 128) * unit; });
    sample[input.name] = convert(Tensor(input.shape, values), input.dtype);
  }
  auto spool = std::make_unique<SampleSpool>();
  spool->add(sample);
  return spool;
}

}  // namespace intaglio
