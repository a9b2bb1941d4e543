// A reader for each format of labels, and what they share.
#pragma once

#include "tasks/labels/labels.h"

namespace intaglio::tasks {

Labels read_coco(const std::filesystem::path& file, const LabelRequest& request);
/// `path` is the folder of text files, or a data set's YAML, or empty to go by the samples' paths.
Labels read_yolo(const std::filesystem::path& path, const LabelRequest& request);
bool has_yolo_labels_beside(const Paths& samples);
Labels read_class_list(const std::filesystem::path& file, const LabelRequest& request);
Labels read_class_folders(const LabelRequest& request);
Labels read_class_maps(const std::filesystem::path& folder, const LabelRequest& request);

/// For each path as labels write it, its sample. A path may start elsewhere or lack the extension. Where
/// several have one name, their folders decide, and this throws if they cannot.
std::vector<std::optional<size_t>> samples_named(std::span<const std::string> paths,
                                                 const LabelRequest& request);

/// For each sample, the file below `folder` that has its name and one of the extensions. It may be empty.
Paths files_named_alike(const Paths& samples, const std::filesystem::path& folder,
                        std::span<const std::string_view> extensions);

/// Throws if no sample has labels, and notes those that have none.
void expect_labelled(const Labels& labels, const LabelRequest& request);

/// The model's classes by name. Unless one has the very spelling, case does not count, and a hyphen or an
/// underscore is a space.
class ClassIndex {
 public:
  explicit ClassIndex(const heads::Head& head);

  /// False too if the names are only the numbers, as in a model that was never given any.
  [[nodiscard]] bool has_names() const { return has_names_; }
  [[nodiscard]] std::optional<int64_t> find(std::string_view name) const;

 private:
  std::map<std::string, int64_t> numbers_;
  std::map<std::string, int64_t, std::less<>> by_spelling_;
  bool has_names_ = false;
};

/// The model's number for each of the labels' classes, which are given by their own numbers. Those that the
/// model lacks are left out, with a note.
std::map<int64_t, int64_t> match_classes(const std::map<int64_t, std::string>& names,
                                         const std::filesystem::path& origin, const LabelRequest& request);

/// Collects one sample's objects.
struct ObjectList {
  [[nodiscard]] Findings findings(int64_t keypoint_count) const;

  std::vector<int64_t> classes;
  std::vector<float> boxes;
  std::vector<float> crowds;
  std::vector<float> areas;
  std::vector<float> keypoints;
};

/// Empty unless all of the word is a finite number.
std::optional<double> number_in(std::string_view word);
/// The same for a whole number that is not negative. It may be written as 3.0.
std::optional<int64_t> class_number_in(std::string_view word);

}  // namespace intaglio::tasks
