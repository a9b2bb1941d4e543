#include "samples/sample_set.h"

#include "numerics/framing.h"
#include "samples/array_shape.h"
#include "samples/array_values.h"
#include "samples/input_names.h"
#include "samples/preprocess.h"
#include "support/fail.h"

namespace intaglio {
namespace {

Tensor fit_input(RawInput raw, const TensorSpec& input, const Preprocessing* preprocessing) {
  if (auto* array = std::get_if<Tensor>(&raw.content)) {
    Shape pattern = input.shape;
    for (const int64_t axis : input.bounded_axes) pattern[axis] = -1;
    Shape shape = fit_shape(array->shape(), pattern, input.name, raw.origin);
    if (!input.admits(shape)) {
      fail(ErrorKind::invalid_argument, "input ", quote(input.name), " in ", raw.origin, " has shape ", shape,
           ", beyond the capacity ", shape_text(input),
           ". Compile with a larger one, or shorten the sample.");
    }
    Tensor tensor = fit_dtype(std::move(*array), input.dtype, input.name, raw.origin);
    tensor.reshape(std::move(shape));
    return tensor;
  }
  return with_context("cannot use the photograph " + raw.origin, [&] {
    if (preprocessing == nullptr && is_one_image(input)) refuse_pixels(input.name);
    return preprocess(std::get<Photograph>(raw.content), input,
                      preprocessing != nullptr ? *preprocessing : Preprocessing());
  });
}

}  // namespace

SampleSet::SampleSet(std::unique_ptr<SampleSource> source, std::vector<TensorSpec> inputs,
                     const Preprocessing& preprocessing, std::map<std::string, Preprocessing> by_input,
                     bool is_stated)
    : source_(std::move(source)), inputs_(std::move(inputs)), preprocessing_(std::move(by_input)) {
  for (const TensorSpec& input : inputs_) {
    if (is_stated || input.dtype == DType::u8) preprocessing_.try_emplace(input.name, preprocessing);
  }
  for (const auto& [name, own] : preprocessing_) check_preprocessing(own);
}

const Preprocessing* SampleSet::preprocessing(const std::string& input) const {
  const auto found = preprocessing_.find(input);
  return found == preprocessing_.end() ? nullptr : &found->second;
}

TensorMap SampleSet::read(size_t index) const { return fit(source_->read(index), index); }

CheckedSample SampleSet::check(size_t index) const {
  RawSample sample = source_->read(index);
  std::set<std::string> photographs;
  // NaN is sought before a batch axis is added, so that the reported position is that in the user's array.
  for (const auto& [input, raw] : sample) {
    if (const auto* array = std::get_if<Tensor>(&raw.content)) refuse_nan(*array, input, raw.origin);
    if (std::holds_alternative<Photograph>(raw.content)) photographs.insert(input);
  }
  return {fit(std::move(sample), index), std::move(photographs)};
}

TensorMap SampleSet::fit(RawSample sample, size_t index) const {
  check_input_names(sample, index, names_of(inputs_));
  if (replacements_ != nullptr) {
    for (auto& [name, array] : replacements_->read(index)) sample.at(name) = std::move(array);
  }
  TensorMap tensors;
  for (const TensorSpec& input : inputs_) {
    tensors.emplace(input.name,
                    fit_input(std::move(sample.at(input.name)), input, preprocessing(input.name)));
  }
  return tensors;
}

}  // namespace intaglio
