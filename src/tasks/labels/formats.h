// A reader for each format of labels, and what they share.
#pragma once

#include "tasks/labels/labels.h"
#include "tasks/labels/mask_shape.h"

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
                                                 const std::filesystem::path& origin,
                                                 const LabelRequest& request);

/// For each sample, the file below `folder` that has its name and one of the extensions. It may be empty.
Paths files_named_alike(const Paths& samples, const std::filesystem::path& folder,
                        std::span<const std::string_view> extensions);

/// Throws if no sample has labels, and notes those that have none.
void expect_labelled(const Labels& labels, const LabelRequest& request);

/// Collects one sample's objects.
struct ObjectList {
  [[nodiscard]] Findings findings(int64_t keypoint_count, Extent photograph) const;

  std::vector<int64_t> classes;
  std::vector<float> boxes;
  std::vector<float> crowds;
  std::vector<float> areas;
  std::vector<float> keypoints;
  /// Empty unless masks are wanted.
  std::vector<MaskShape> masks;
};

/// Whether masks can be scored, which takes one for each object. Notes it if only some have one.
bool all_have_masks(int64_t objects, int64_t masks, const LabelRequest& request);

/// Empty unless all of the word is a finite number.
std::optional<double> number_in(std::string_view word);
/// The same for a whole number that is not negative. It may be written as 3.0.
std::optional<int64_t> class_number_in(std::string_view word);

}  // namespace intaglio::tasks
