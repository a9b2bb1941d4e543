// A segmenter's labels: for each photograph, a PNG of the same name with a class's number in each pixel.
#include "samples/codecs/class_map.h"
#include "support/file.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {
namespace {

Tensor read_class_map(const std::filesystem::path& file, Extent photograph, int64_t class_count,
                      bool is_black_and_white) {
  Tensor map = decode_class_map(read_file(file), quote(file));
  if (map.shape() != Shape{photograph.height, photograph.width}) {
    fail(ErrorKind::invalid_argument, quote(file), " has ", map.shape()[1], " by ", map.shape()[0],
         " pixels, but its photograph has ", photograph.width, " by ", photograph.height,
         ". Give them one size.");
  }
  for (int32_t& number : map.values<int32_t>()) {
    if (number == UINT8_MAX && class_count <= UINT8_MAX) number = is_black_and_white ? 1 : kUnlabelled;
    if (class_count > 0 && number >= class_count) {
      fail(ErrorKind::invalid_argument, quote(file), " has the class ", number, ", but the model's end at ",
           class_count - 1, ". Give labels with the model's numbers, and 255 for pixels that do not count.");
    }
  }
  return map;
}

}  // namespace

Labels read_class_maps(const std::filesystem::path& folder, const LabelRequest& request) {
  const Paths files = files_named_alike(request.samples, folder, std::to_array<std::string_view>({".png"}));
  Labels labels{.origin = folder};
  for (size_t sample = 0; sample < files.size(); ++sample) {
    if (!files[sample].empty()) labels.samples.push_back(sample);
  }
  expect_labelled(labels, request);
  // 255 marks what nobody labelled, unless all masks are only black and white.
  const bool is_black_and_white =
      request.head.class_count == 2 && std::ranges::none_of(labels.samples, [&](size_t sample) {
        return std::ranges::count(
                   decode_class_map(read_file(files[sample]), quote(files[sample])).values<int32_t>(), 1) > 0;
      });
  labels.read = [files, is_black_and_white, count = request.head.class_count](size_t sample,
                                                                              Extent photograph) {
    return Findings{
        {heads::kClassMap, read_class_map(files.at(sample), photograph, count, is_black_and_white)}};
  };
  return labels;
}

}  // namespace intaglio::tasks
