#include "tasks/pictures.h"

#include "compiler/io_adapters/stored.h"

namespace intaglio::tasks {

Pictures::Pictures(const Model& model, const heads::Head& head, const io_adapters::SampleOpener& open,
                   std::vector<std::string>& notes)
    : image_(io_adapters::adapter_of(model).inputs, head),
      feed_(
          model,
          [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
            if (!image_.size) return open(inputs, found);
            return image_.open([&](const std::vector<std::string>& names) {
              return open(names.size() == 1 ? std::vector{image_.spec} : inputs, found);
            });
          },
          notes) {}

Picture Pictures::take(RawSample sample, size_t number) const {
  Picture picture;
  const std::string& name = image_.spec.name;
  if (sample.contains(name) && std::holds_alternative<Photograph>(sample.at(name).content))
    picture.photograph = std::get<Photograph>(sample.at(name).content);
  image_.add_size(sample);
  picture.inputs = samples().fit(std::move(sample), number);
  const Extent input =
      image_.spec.multiples.empty() ? image_.capacity : image_.extent_of(picture.inputs.at(name));
  picture.mapping = picture.photograph ? mapping_of({picture.photograph->width, picture.photograph->height},
                                                    input, samples().preprocessing(name)->resize)
                                       : mapping_of(input, input, ResizeMode::stretch);
  return picture;
}

}  // namespace intaglio::tasks
