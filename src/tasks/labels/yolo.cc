// YOLO's labels: a text file for each photograph, with a class and shares of the photograph on each line.
#include <sstream>

#include "compiler/heads/class_names.h"
#include "samples/sources/sample_finder.h"
#include "samples/sources/text_lines.h"
#include "support/file.h"
#include "tasks/labels/class_match.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {
namespace {

namespace fs = std::filesystem;

/// The file is beside the photograph, or in its place under `labels` where that is under `images`.
fs::path label_file_beside(const fs::path& sample) {
  fs::path file = fs::absolute(sample).replace_extension(".txt");
  if (is_there(file)) return file;
  std::string path = file;
  const size_t place = path.rfind("/images/");
  if (place == std::string::npos || !is_there(path.replace(place + 1, 6, "labels"))) return {};
  return path;
}

/// Labelling tools leave the names in the folder, or in one above it up to the data set's own.
fs::path names_file_near(const fs::path& label_file) {
  fs::path folder = fs::absolute(label_file).lexically_normal().parent_path();
  const std::vector<fs::path> parts(folder.begin(), folder.end());
  const auto labels = std::find(parts.rbegin(), parts.rend(), "labels");
  const int64_t levels = labels != parts.rend() ? labels - parts.rbegin() + 3 : 3;
  for (int64_t level = 0; level < levels; ++level, folder = folder.parent_path()) {
    for (const char* name : {"classes.txt", "obj.names", "_darknet.labels", "data.yaml", "dataset.yaml"}) {
      if (is_there(folder / name)) return folder / name;
    }
  }
  return {};
}

class YoloReader {
 public:
  YoloReader(const fs::path& names_file, const LabelRequest& request)
      : head_(request.head), wants_masks_(request.wants_masks) {
    if (names_file.empty()) {
      request.notes.emplace_back(
          "no file near the labels names their classes, so their numbers are taken for the model's");
      return;
    }
    may_have_outlines_ = read_text(names_file).find("kpt_shape") == std::string::npos;
    std::map<int64_t, std::string> names;
    const std::vector<std::string> listed = heads::read_class_names(names_file);
    for (int64_t number = 0; number < std::ssize(listed); ++number) {
      if (!listed[number].empty()) names[number] = listed[number];
    }
    classes_.emplace(names, names_file, request);
    named_count_ = std::ssize(listed);
  }

  /// Its boxes, outlines and keypoints are still shares of the photograph.
  ObjectList read(const fs::path& file) {
    ObjectList objects;
    for (const TextLine& line : file.empty() ? std::vector<TextLine>() : read_lines(file)) {
      std::istringstream words(line.words);
      std::string word;
      words >> word;
      const std::optional own_class = class_of(word, line);
      std::vector<float> numbers;
      while (words >> word) {
        const std::optional number = number_in(word);
        if (!number) refuse(line, text(quote(word), " is not a number"));
        numbers.push_back(static_cast<float>(*number));
      }
      if (!own_class) continue;
      objects.classes.push_back(*own_class);
      add_geometry(numbers, line, objects);
    }
    return objects;
  }

  [[nodiscard]] bool guesses_classes() const { return !classes_ || classes_->is_guess(); }

  bool has_keypoints = false;

 private:
  [[noreturn]] static void refuse(const TextLine& line, std::string_view reason) {
    fail(ErrorKind::invalid_argument, line.place, ": ", reason,
         ". A line has a class's number, and then a box's centre, width and height, from 0 to 1, with spaces "
         "between them.");
  }

  /// Empty for a class that the model lacks.
  [[nodiscard]] std::optional<int64_t> class_of(const std::string& word, const TextLine& line) const {
    const std::optional number = class_number_in(word);
    if (!number) refuse(line, text(quote(word), " is not a class's number"));
    const int64_t count = classes_ ? named_count_ : head_.class_count;
    if (count > 0 && *number >= count) {
      fail(ErrorKind::invalid_argument, line.place, " has the class ", *number, ", but ",
           classes_ ? "the labels' names end" : "the model's classes end", " at ", count - 1,
           ". Give --labels the data set's YAML, whose names are then matched to the model's.");
    }
    return classes_ ? classes_->own_class(*number) : number;
  }

  /// After the box may come a confidence or keypoints. An outline takes its place.
  void add_geometry(std::span<const float> numbers, const TextLine& line, ObjectList& objects) {
    const int64_t extras = std::ssize(numbers) - 4;
    const int64_t points = head_.keypoints;
    const int64_t columns =
        points > 0 && (extras == 2 * points || extras == 3 * points) ? extras / points : 0;
    const bool is_outline = may_have_outlines_ && columns == 0 && extras > 1 && extras % 2 == 0;
    if (extras < 0) refuse(line, "it has too few numbers");
    // A little more than the photograph is what rounding or a careless hand gives.
    if (std::ranges::max(is_outline ? numbers : numbers.first(4)) > 1.5F) refuse(line, "it is in pixels");
    std::array box = {numbers[0] - numbers[2] / 2, numbers[1] - numbers[3] / 2, numbers[0] + numbers[2] / 2,
                      numbers[1] + numbers[3] / 2};
    if (is_outline) box = {numbers[0], numbers[1], numbers[0], numbers[1]};
    for (size_t i = 0; is_outline && i < numbers.size(); ++i) {
      box[i % 2] = std::min(box[i % 2], numbers[i]);
      box[i % 2 + 2] = std::max(box[i % 2 + 2], numbers[i]);
    }
    objects.boxes.insert(objects.boxes.end(), box.begin(), box.end());
    if (wants_masks_)
      objects.masks.emplace_back().outlines.assign(is_outline ? 1 : 0, {numbers.begin(), numbers.end()});
    has_keypoints |= columns > 0;
    for (int64_t point = 0; point < points; ++point) {
      std::array<float, 3> keypoint{};
      std::copy_n(numbers.begin() + 4 + point * columns, columns, keypoint.begin());
      if (columns == 2) keypoint[2] = keypoint[0] > 0 || keypoint[1] > 0 ? 1 : 0;
      objects.keypoints.insert(objects.keypoints.end(), keypoint.begin(), keypoint.end());
    }
  }

  const heads::Head& head_;
  bool wants_masks_;
  /// Empty if the labels have no names, and so have the model's numbers.
  std::optional<ClassMatch> classes_;
  int64_t named_count_ = 0;
  /// Keypoints that the model lacks could pass for an outline, unless the data set says that it has some.
  bool may_have_outlines_ = true;
};

template <class Number>
void scale_points(std::vector<Number>& points, size_t stride, Extent photograph) {
  for (size_t i = 0; i < points.size(); i += stride) {
    points[i] *= static_cast<Number>(photograph.width);
    points[i + 1] *= static_cast<Number>(photograph.height);
  }
}

}  // namespace

bool has_yolo_labels_beside(const Paths& samples) {
  return std::ranges::any_of(samples,
                             [](const fs::path& sample) { return !label_file_beside(sample).empty(); });
}

Labels read_yolo(const fs::path& path, const LabelRequest& request) {
  Paths files(request.samples.size());
  if (is_folder(path)) {
    files = files_named_alike(request.samples, path, std::to_array<std::string_view>({".txt"}));
  } else {
    std::ranges::transform(request.samples, files.begin(), label_file_beside);
  }
  const auto first = std::ranges::find_if_not(files, &fs::path::empty);
  if (first == files.end()) expect_labelled({.origin = path}, request);
  if (const int64_t missing = std::ranges::count_if(files, &fs::path::empty); missing > 0)
    request.notes.push_back(
        text("there is no label file for ", counted(missing, "sample"), ", which so count as empty"));

  YoloReader reader(path.empty() || is_folder(path) ? names_file_near(*first) : path, request);
  Labels labels{.origin = path.empty() ? first->parent_path() : path};
  std::vector<ObjectList> lists;
  int64_t count = 0;
  int64_t outlined = 0;
  for (const fs::path& file : files) {
    labels.samples.push_back(lists.size());
    for (const MaskShape& mask : lists.emplace_back(reader.read(file)).masks) {
      ++count;
      outlined += mask.empty() ? 0 : 1;
    }
  }
  labels.has_masks = all_have_masks(count, outlined, request);
  labels.guesses_classes = reader.guesses_classes();
  labels.has_keypoints = reader.has_keypoints;
  labels.read = [lists = std::move(lists), keypoints = request.head.keypoints](size_t sample,
                                                                               Extent photograph) {
    ObjectList objects = lists.at(sample);
    scale_points(objects.boxes, 2, photograph);
    scale_points(objects.keypoints, 3, photograph);
    for (MaskShape& mask : objects.masks) {
      for (std::vector<double>& outline : mask.outlines) scale_points(outline, 2, photograph);
    }
    return objects.findings(keypoints, photograph);
  };
  return labels;
}

}  // namespace intaglio::tasks
