#include "compiler/heads/image_input.h"

#include "samples/input_names.h"
#include "support/convert.h"
#include "support/fail.h"

namespace intaglio::heads {
namespace {

class SizedSource : public SampleSource {
 public:
  SizedSource(std::unique_ptr<SampleSource> images, ImageInput input)
      : images_(std::move(images)), input_(std::move(input)) {}

  [[nodiscard]] size_t size() const override { return images_->size(); }
  [[nodiscard]] std::string name(size_t index) const override { return images_->name(index); }
  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return images_->files(); }
  [[nodiscard]] RawSample read(size_t index) const override {
    RawSample sample = images_->read(index);
    input_.add_size(sample);
    return sample;
  }

 private:
  std::unique_ptr<SampleSource> images_;
  ImageInput input_;
};

}  // namespace

ImageInput::ImageInput(std::span<const TensorSpec> inputs, const Head& head) : names(names_of(inputs)) {
  const auto image = std::ranges::find_if(
      inputs, [](const TensorSpec& input) { return layout_of_one_image(input).has_value(); });
  if (image == inputs.end()) {
    fail(ErrorKind::invalid_argument, "a head needs an input that is one image, but ", models_inputs(names),
         ". Compile the model with a batch of 1, or with no --head.");
  }
  spec = *image;
  const ImageLayout layout = *layout_of_one_image(spec);
  has_channels_first = layout.has_channels_first;
  capacity = {layout.width, layout.height};
  const auto pair = std::ranges::find(inputs, Shape{1, 2}, &TensorSpec::shape);
  const bool is_detr = head.layout == Layout::detr || head.layout == Layout::rt_detr;
  if (is_detr && inputs.size() == 2 && pair != inputs.end() && spec.multiples.empty()) size = *pair;
}

Extent ImageInput::extent_of(const Tensor& image) const {
  const std::span sides = std::span(image.shape()).last(has_channels_first ? 2 : 3);
  return {sides[1], sides[0]};
}

void ImageInput::add_size(RawSample& sample) const {
  if (!size) return;
  const Tensor sides({1, 2}, Shape{capacity.width, capacity.height});
  sample.try_emplace(size->name, RawInput{convert(sides, size->dtype), "the input's size"});
}

std::unique_ptr<SampleSource> ImageInput::open(const Opener& opener) const {
  try {
    return opener(names);
  } catch (const Error&) {
    if (!size) throw;
  }
  return std::make_unique<SizedSource>(opener({spec.name}), *this);
}

}  // namespace intaglio::heads
