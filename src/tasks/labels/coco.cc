// COCO's JSON: lists of images, of categories and of annotations, which refer to each other by ids.
#include <nlohmann/json.hpp>
#include <utility>

#include "samples/sources/text_lines.h"
#include "support/convert.h"
#include "tasks/labels/class_match.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {
namespace {

using nlohmann::json;

struct CocoImage {
  Extent size;
  ObjectList objects;
};

/// Some tools write numbers as strings, and flags as booleans.
double number_of(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  const std::optional number = value.is_string() ? number_in(value.get<std::string>()) : std::nullopt;
  return number ? *number : value.get<double>();
}

double number_or_zero(const json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? number_of(object[key]) : 0;
}

/// An id may be a number in one place and a string in another.
std::string id_of(const json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number_float() ? text(convert_element<int64_t>(value.get<double>())) : value.dump();
}

class CocoReader {
 public:
  CocoReader(const std::filesystem::path& file, const LabelRequest& request)
      : request_(request), labels_{.origin = file} {}

  Labels read(const json& root) && {
    if (!root.is_object() || !root.contains("images") || !root.contains("annotations") ||
        !root.contains("categories"))
      refuse("it lacks 'images', 'annotations' or 'categories'");
    read_images(root["images"]);
    expect_labelled(labels_, request_);
    read_categories(root["categories"], root["annotations"]);
    for (const json& annotation : root["annotations"]) read_annotation(annotation);
    labels_.has_masks = all_have_masks(objects_, masks_, request_);
    labels_.read = [images = std::move(images_), samples = request_.samples,
                    keypoints = request_.head.keypoints](size_t sample, Extent photograph) {
      const auto& [size, objects] = images.at(sample);
      if (size.width > 0 && (size.width != photograph.width || size.height != photograph.height)) {
        fail(ErrorKind::invalid_argument, quote(samples[sample]), " has ", photograph.width, " by ",
             photograph.height, " pixels, but its labels are for ", size.width, " by ", size.height,
             ". Give the photographs that were labelled, neither resized nor turned.");
      }
      return objects.findings(keypoints, photograph);
    };
    return std::move(labels_);
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail(ErrorKind::invalid_argument, "cannot read the labels ", quote(labels_.origin), ": ", reason,
         ". Export them in COCO's format again.");
  }

 private:
  void read_images(const json& images) {
    std::vector<std::string> names;
    for (const json& image : images) names.push_back(image.at("file_name"));
    const std::vector found = samples_named(names, labels_.origin, request_);
    for (const json& image : images) {
      const std::optional sample = found[samples_.size()];
      if (!samples_.emplace(id_of(image.at("id")), sample).second)
        refuse(text("two images have the id ", printable(id_of(image["id"]))));
      const Extent size{convert_element<int64_t>(number_or_zero(image, "width")),
                        convert_element<int64_t>(number_or_zero(image, "height"))};
      if (sample && !images_.emplace(*sample, CocoImage{size}).second)
        refuse(text("two images fit the sample ", quote(request_.samples[*sample])));
    }
    for (const auto& [sample, image] : images_) labels_.samples.push_back(sample);
    if (const size_t absent = samples_.size() - images_.size(); absent > 0 && !images_.empty())
      request_.notes.push_back(
          text("the samples lack ", absent, " of the ", samples_.size(), " labelled images"));
  }

  /// Roboflow lists the supercategory as a category too, which nothing has.
  static bool is_only_a_parent(const json& category, const json& categories, const json& annotations) {
    const auto is_child = [&](const json& other) {
      return other != category && other.value("supercategory", json()) == category.at("name");
    };
    const auto has_it = [id = id_of(category.at("id"))](const json& annotation) {
      return id_of(annotation.at("category_id")) == id;
    };
    return std::all_of(categories.begin(), categories.end(),
                       [&](const json& other) { return other == category || is_child(other); }) &&
           categories.size() > 1 && std::none_of(annotations.begin(), annotations.end(), has_it);
  }

  void read_categories(const json& categories, const json& annotations) {
    std::map<int64_t, std::string> names;
    for (const json& category : categories) {
      const std::string id = id_of(category.at("id"));
      const int64_t number = class_number_in(id).value_or(std::ssize(names));
      if (!categories_.emplace(id, number).second) refuse(text("two categories have the id ", printable(id)));
      if (!is_only_a_parent(category, categories, annotations)) names[number] = id_of(category.at("name"));
    }
    classes_.emplace(names, labels_.origin, request_);
    labels_.guesses_classes = classes_->is_guess();
  }

  void read_annotation(const json& annotation) {
    const auto look_up = [&](const auto& table, const char* key) {
      const auto found = table.find(id_of(annotation.at(key)));
      if (found == table.end())
        refuse(text("an annotation has the unknown ", key, ' ', printable(id_of(annotation[key]))));
      return found->second;
    };
    const std::optional<size_t> sample = look_up(samples_, "image_id");
    const int64_t category = look_up(categories_, "category_id");
    const std::optional own_class = sample ? classes_->own_class(category) : std::nullopt;
    if (!own_class) return;
    const json& box = annotation.at("bbox");
    if (box.size() != 4)
      refuse(text("the bbox ", printable(box.dump()), " is not left, top, width and height"));
    ObjectList& objects = images_.at(*sample).objects;
    objects.classes.push_back(*own_class);
    for (size_t i = 0; i < 4; ++i)
      objects.boxes.push_back(static_cast<float>(number_of(box[i]) + (i >= 2 ? number_of(box[i - 2]) : 0)));
    objects.crowds.push_back(static_cast<float>(number_or_zero(annotation, "iscrowd")));
    objects.areas.push_back(static_cast<float>(number_or_zero(annotation, "area")));
    const json points = annotation.value("keypoints", json());
    const bool has_points = !points.empty() && std::cmp_equal(points.size(), 3 * request_.head.keypoints);
    labels_.has_keypoints |= has_points;
    for (int64_t i = 0; i < 3 * request_.head.keypoints; ++i)
      objects.keypoints.push_back(has_points ? static_cast<float>(number_of(points[i])) : 0);
    if (!request_.wants_masks) return;
    ++objects_;
    masks_ += objects.masks.emplace_back(mask_of(annotation.value("segmentation", json()))).empty() ? 0 : 1;
  }

  [[nodiscard]] MaskShape mask_of(const json& segmentation) const {
    MaskShape shape;
    if (segmentation.is_object()) {
      const json& counts = segmentation.at("counts");
      shape.runs =
          counts.is_string() ? runs_in(counts.get<std::string>()) : counts.get<std::vector<int64_t>>();
      if (shape.runs.empty()) refuse("the 'counts' of a segmentation are no run lengths");
    } else if (segmentation.is_array() && !segmentation.empty()) {
      // Some tools leave out the outer list where there is one outline.
      for (const json& outline : segmentation[0].is_array() ? segmentation : json::array({segmentation})) {
        std::vector<double> corners;
        for (const json& number : outline) corners.push_back(number_of(number));
        if (corners.size() % 2 != 0) refuse("an outline has an odd count of numbers");
        if (!corners.empty()) shape.outlines.push_back(std::move(corners));
      }
    }
    return shape;
  }

  const LabelRequest& request_;
  Labels labels_;
  /// By an image's id.
  std::map<std::string, std::optional<size_t>> samples_;
  std::map<size_t, CocoImage> images_;
  /// From a category's id to its number, and from that to the model's.
  std::map<std::string, int64_t> categories_;
  std::optional<ClassMatch> classes_;
  /// These are counted only where masks are wanted.
  int64_t objects_ = 0;
  int64_t masks_ = 0;
};

}  // namespace

Labels read_coco(const std::filesystem::path& file, const LabelRequest& request) {
  try {
    return CocoReader(file, request).read(json::parse(read_text(file)));
  } catch (const json::exception& error) {
    CocoReader(file, request).refuse(printable(error.what()));
  }
}

}  // namespace intaglio::tasks
